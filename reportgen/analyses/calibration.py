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


class Calibration(Record):
    """With many classes, the bins hold the probability of the predicted class and how often it was right."""

    bins: list[CalibrationBin]
    brier: float | None
    ece: float | None
    p_value: float | None = None
    """Of the hypothesis that the probabilities are right."""


@analysis(Calibration, title="Calibration", needs=("probabilities",), verified=False)
def calibration(model: ModelContext) -> Calibration | None:
    from reportgen.inference import calibration_test, wilson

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
    return Calibration(bins=bins, brier=brier, ece=ece, p_value=calibration_test(sample, design))
