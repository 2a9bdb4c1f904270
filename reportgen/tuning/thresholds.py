"""A model's threshold: the stated one, or the best one for some rows."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.metrics.arrays import Array
from reportgen.metrics.definition import Metric
from reportgen.metrics.sample import Sample
from reportgen.metrics.thresholds import metric_by_threshold, predict_labels, threshold_counts
from reportgen.predictions import Predictions
from reportgen.spec.model import Limits

_TIED = 1e-12
_UNMET = "No threshold met `subject_to` on the rows that tuned it; the one that comes nearest was taken."
_ROWS = {"validation": "the validation rows", "inner_folds": "the inner folds", "test": "the test rows"}


@dataclass(frozen=True)
class Threshold:
    value: float | None = None
    note: str | None = None


@dataclass(frozen=True)
class ThresholdRule:
    fixed: float | None = None
    goal: Metric | None = None
    maximize: bool = True
    constraints: tuple[tuple[Metric, Limits], ...] = ()

    @property
    def is_tuned(self) -> bool:
        return self.goal is not None

    def describe(self, rows: str) -> str | None:
        if self.goal is None:
            return None if self.fixed is None else "stated in the spec"
        limits = [
            f"{metric.name} {sign} {bound:g}"
            for metric, limit in self.constraints
            for sign, bound in (("≥", limit.min), ("≤", limit.max))
            if bound is not None
        ]
        subject = f" subject to {' and '.join(limits)}" if limits else ""
        verb = "maximizes" if self.maximize else "minimizes"
        return f"{verb} {self.goal.name}{subject} on {_ROWS.get(rows, rows)}"

    def choose(self, dataset: Dataset, outputs: list[Predictions], default: float | None) -> Threshold:
        """`outputs` are all the predictions that the choice may look at."""
        if self.goal is None or any(output.scores is None for output in outputs):
            return Threshold(default if self.fixed is None else self.fixed)
        sample = dataset.sample(Predictions.joined(outputs))
        if not sample.class_weights.all():
            return Threshold(
                default, "The rows that were to tune the threshold lack a class, so it was not tuned."
            )
        levels, merit = _swept(self.goal, sample)
        merit = merit if self.maximize else -merit
        shortfall = np.zeros(len(levels))
        for metric, limit in self.constraints:
            values = _swept(metric, sample)[1]
            shortfall += 0 if limit.min is None else np.maximum(limit.min - values, 0)
            shortfall += 0 if limit.max is None else np.maximum(values - limit.max, 0)
        is_eligible = ~np.isnan(merit + shortfall)
        if not is_eligible.any():
            return Threshold(default, f"{self.goal.name} has no value at any threshold, so none was tuned.")
        for preference in (-shortfall, merit, _informedness(sample)):
            best = preference[is_eligible].max()
            is_eligible &= preference >= best - _TIED * max(abs(best), 1)
        place = int(is_eligible.argmax())
        return Threshold(_midpoint(levels, place), _UNMET if shortfall[place] > _TIED else None)


def _swept(metric: Metric, sample: Sample) -> tuple[Array, Array]:
    """Falling thresholds with the metric at each. The first lies above every score."""
    levels, values = metric_by_threshold(metric, sample)
    above = levels[0] + max(abs(levels[0]), 1) * 1e-6
    none_positive = metric(
        replace(sample, predicted=predict_labels(sample.require_scores(), above, sample.positive))
    )
    first = np.nan if none_positive.value is None else none_positive.value
    return np.concatenate([[above], levels]), np.concatenate([[first], values])


def _informedness(sample: Sample) -> Array:
    """Recall less the false positive rate, which breaks ties between equally good thresholds."""
    counts = threshold_counts(sample)
    return np.concatenate([[0], counts.tp / counts.tp[-1] - counts.fp / counts.fp[-1]])


def _midpoint(levels: Array, place: int) -> float:
    """Halfway to the next score gives the same labels here, with a margin for other rows."""
    if place in (0, len(levels) - 1):
        return float(levels[place])
    middle = levels[place] / 2 + levels[place + 1] / 2
    return float(middle if middle > levels[place + 1] else levels[place])
