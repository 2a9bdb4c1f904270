"""From scores to labels, at one threshold or at all of them."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.metrics.arrays import Array
from reportgen.metrics.counts import Counts
from reportgen.metrics.definition import Metric
from reportgen.metrics.sample import Sample

# A user's function needs one call for each threshold, so at most this many are tried.
MOST_CALLS = 200

_THRESHOLDS_AT_ONCE = 1 << 15


@dataclass(frozen=True, eq=False)
class ThresholdCounts:
    """The confusion matrix at every distinct score, highest first, weighted if the rows are."""

    thresholds: Array
    tp: Array
    fp: Array
    fn: Array
    tn: Array


def predict_labels(scores: Array, threshold: float | None = None, positive: int | None = None) -> Array:
    """Class codes: positive where the score is at least the threshold, or else the first highest column."""
    if scores.ndim == 2:
        return np.asarray(scores.argmax(axis=1))
    if threshold is None or positive is None:
        raise ValueError("one score a row needs a threshold and a positive class")
    reached = scores >= np.float64(threshold)
    return np.asarray(reached if positive == 1 else ~reached, dtype=np.intp)


def threshold_counts(sample: Sample) -> ThresholdCounts:
    if sample.total_weight <= 0:
        return ThresholdCounts(*np.empty((5, 0)))
    ranking = sample.ranking
    fn, tn = ranking.positives - ranking.tp, ranking.negatives - ranking.fp
    return ThresholdCounts(ranking.thresholds, ranking.tp, ranking.fp, fn, tn)


def metric_by_threshold(metric: Metric, sample: Sample) -> tuple[Array, Array]:
    """Every distinct score, highest first, and the metric with it as the threshold.

    NaN marks an undefined value, or a threshold at which a user's function was not tried.
    """
    table = threshold_counts(sample)
    values = np.full(len(table.thresholds), np.nan)
    if metric.definition.reads == "counts":
        for start in range(0, len(values), _THRESHOLDS_AT_ONCE):
            part = slice(start, start + _THRESHOLDS_AT_ONCE)
            counts = Counts.binary(table.tp[part], table.fp[part], table.fn[part], table.tn[part])
            values[part] = metric.values(counts)
    elif metric.definition.needs != "labels":
        values[:] = metric(sample).value
    else:
        for index in _levels_to_try(table):
            predicted = predict_labels(sample.require_scores(), table.thresholds[index], sample.positive)
            values[index] = metric(replace(sample, predicted=predicted)).value
    return table.thresholds, values


def _levels_to_try(table: ThresholdCounts) -> Array:
    if len(table.thresholds) <= MOST_CALLS:
        return np.arange(len(table.thresholds))
    # Even steps along the ROC curve give a rare class as many thresholds as the common one.
    progress = table.tp / (table.tp[-1] or 1) + table.fp / (table.fp[-1] or 1)
    return np.unique(np.searchsorted(progress, np.linspace(0, progress[-1], MOST_CALLS)))
