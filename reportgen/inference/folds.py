"""A metric in each fold, and Nadeau and Bengio's corrected t on those values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.inference.design import Design
from reportgen.inference.interval import Interval, is_rounding, t_interval
from reportgen.metrics.arrays import Array
from reportgen.metrics.definition import Metric, Score
from reportgen.metrics.sample import Sample

# That of five folds, so that repeated halves still give a usable interval.
_FEWEST_FREEDOM = 4


@dataclass(frozen=True)
class Scored:
    """A metric on all held-out rows together, and in each fold if there are folds."""

    pooled: Score
    folds: tuple[float | None, ...]

    @property
    def is_mean(self) -> bool:
        return bool(self.folds) and None not in self.folds

    @property
    def value(self) -> float | None:
        return float(np.mean(self.fold_values)) if self.is_mean else self.pooled.value

    @property
    def fold_values(self) -> Array:
        return np.array(self.folds, dtype=np.float64)


def score_all(metrics: Sequence[Metric], sample: Sample, design: Design) -> list[Scored]:
    """Each fold is cut out and sorted once for all the metrics, and only when one of them is new."""
    known: dict[Metric, Scored] = design.remember(sample, "scored", dict)
    new = [metric for metric in metrics if metric not in known]
    parts = (sample.take(entries) for entries in design.fold_entries) if new else ()
    by_fold = [[metric(part).value for metric in new] for part in parts]
    for index, metric in enumerate(new):
        folds = () if metric.obstacle(sample) else tuple(values[index] for values in by_fold)
        known[metric] = Scored(metric(sample), folds)
    return [known[metric] for metric in metrics]


def corrected_error(values: Array, design: Design) -> float:
    """The folds share training rows, so their mean varies more than their spread suggests."""
    return float(values.std(ddof=1)) * math.sqrt(1 / len(values) + design.test_train_ratio)


def fold_freedom(design: Design) -> int:
    """Repeats bring no new rows, so they leave the degrees of freedom at those of one round of folds.

    Counting every fold, as published, gave 10% false alarms on five repeats with a rare class.
    """
    if not design.has_repeats or design.test_train_ratio <= 0:
        return design.fold_count - 1
    return min(design.fold_count - 1, max(round(1 / design.test_train_ratio), _FEWEST_FREEDOM))


def corrected_t(values: Array, design: Design, method: str, scale: float) -> Interval | None:
    """None where the folds agree, to within the rounding of numbers as large as `scale`."""
    error = corrected_error(values, design)
    if is_rounding(error, scale):
        return None
    interval = t_interval(float(values.mean()), error, fold_freedom(design), design.confidence, method)
    return replace(interval, approximate=True)
