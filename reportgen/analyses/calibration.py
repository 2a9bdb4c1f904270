"""How often the outcome came true, in bins of the predicted probability."""

from __future__ import annotations

import numpy as np

from reportgen.analyses.definition import ModelContext, analysis
from reportgen.metrics.catalogue import make_metric
from reportgen.metrics.from_probabilities import reliability
from reportgen.records import Record


class CalibrationBin(Record):
    predicted: float
    observed: float
    low: float
    high: float
    rows: int


class CalibrationRange(Record):
    """Rows with neighbouring probabilities, and the mean of those."""

    rows: int
    predicted: float
    observed: float
    is_far_off: bool
    """Whether the observed odds are significantly off, by a factor of 1.5 or more."""


class Calibration(Record):
    """With many classes, the bins hold the probability of the predicted class and how often it was right."""

    bins: list[CalibrationBin]
    brier: float | None
    ece: float | None
    p_value: float | None = None
    """Of the hypothesis that the probabilities are right."""
    worst: CalibrationRange | None = None


@analysis(Calibration, title="Calibration", needs=("probabilities",), verified=False)
def calibration(model: ModelContext) -> Calibration | None:
    from reportgen.inference import miscalibration, wilson

    sample, design = model.sample, model.design
    if sample.total_weight <= 0:
        return None
    table = reliability(sample)
    # Repeats test each row several times, which adds no evidence.
    repeats = len(sample) / np.count_nonzero(np.bincount(design.rows))
    bins = []
    for predicted, observed, rows in zip(table.probability, table.observed, table.rows, strict=True):
        low, high = wilson(observed * rows / repeats, rows / repeats, design.confidence)
        bins.append(CalibrationBin(predicted=predicted, observed=observed, low=low, high=high, rows=rows))
    brier, ece = (make_metric(name)(sample).value for name in ("brier", "ece"))
    if (test := miscalibration(sample, design)) is None:
        return Calibration(bins=bins, brier=brier, ece=ece)
    worst = test.worst and CalibrationRange(**vars(test.worst))
    return Calibration(bins=bins, brier=brier, ece=ece, p_value=test.p_value, worst=worst)
