"""From scores to labels, at one threshold or at all of them."""

from dataclasses import replace

import numpy as np

from reportgen.metrics.arrays import Array
from reportgen.metrics.counts import Counts
from reportgen.metrics.definition import Metric
from reportgen.metrics.ranking import Ranking
from reportgen.metrics.sample import Sample

# A user's function needs one call for each threshold, so at most this many are tried.
MOST_CALLS = 200

_THRESHOLDS_AT_ONCE = 1 << 15


def predict_labels(scores: Array, threshold: float | None = None, positive: int | None = None) -> Array:
    """Class codes: positive where the score is at least the threshold, or else the first highest column."""
    if scores.ndim == 2:
        return np.asarray(scores.argmax(axis=1))
    if threshold is None or positive is None:
        raise ValueError("one score a row needs a threshold and a positive class")
    reached = scores >= np.float64(threshold)
    return np.asarray(reached if positive == 1 else ~reached, dtype=np.intp)


def metric_by_threshold(metric: Metric, sample: Sample) -> tuple[Array, Array]:
    """Every distinct score, highest first, and the metric with it as the threshold.

    NaN marks an undefined value, or a threshold at which a user's function was not tried.
    """
    if sample.total_weight <= 0:
        return np.empty(0), np.empty(0)
    ranking = sample.ranking
    values = np.full(len(ranking.thresholds), np.nan)
    if metric.definition.reads == "counts":
        for start in range(0, len(values), _THRESHOLDS_AT_ONCE):
            part = slice(start, start + _THRESHOLDS_AT_ONCE)
            tp, fp = ranking.tp[part], ranking.fp[part]
            values[part] = metric.values(
                Counts.binary(tp, fp, ranking.positives - tp, ranking.negatives - fp)
            )
    elif metric.definition.needs != "labels":
        values[:] = metric(sample).value
    else:
        for index in _levels_to_try(ranking):
            predicted = predict_labels(sample.require_scores(), ranking.thresholds[index], sample.positive)
            values[index] = metric(replace(sample, predicted=predicted)).value
    return ranking.thresholds, values


def _levels_to_try(ranking: Ranking) -> Array:
    if len(ranking.thresholds) <= MOST_CALLS:
        return np.arange(len(ranking.thresholds))
    # Even steps along the ROC curve give a rare class as many thresholds as the common one.
    progress = ranking.tp / (ranking.tp[-1] or 1) + ranking.fp / (ranking.fp[-1] or 1)
    return np.unique(np.searchsorted(progress, np.linspace(0, progress[-1], MOST_CALLS)))
