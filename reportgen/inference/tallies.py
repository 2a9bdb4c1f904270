"""Each built-in metric as a function of sums over independent units.

Leaving a unit out, or drawing units anew, then only changes a small table of sums. No row is sorted or
counted again, however many resamples there are.
"""

from collections.abc import Callable

import numpy as np

from reportgen.inference.case import Case
from reportgen.inference.design import Units
from reportgen.inference.levels import coarsen, levels_for
from reportgen.metrics.arrays import Array, divide
from reportgen.metrics.counts import Counts
from reportgen.metrics.from_probabilities import BINS, bin_of, forecasts
from reportgen.metrics.from_values import deviations
from reportgen.metrics.ranking import Ranking
from reportgen.metrics.sample import Sample

Vary = Callable[[Array], Array]
"""From a table with a column for each unit, to its sums with a column for each resample."""

Tally = Callable[[Case, Units, Vary], Array]
"""The metric in each resample."""

_LEVELS_OF_ALL_CLASSES = 3000


def table_of(cells: Array, count: int, units: Units, amounts: Array | None) -> Array:
    """The sum of the amounts in each of `count` cells (down) and each unit (across)."""
    places = cells.astype(np.intp) * units.count
    places += units.codes
    return np.bincount(places, amounts, minlength=count * units.count).reshape(count, units.count)


def sums_of(units: Units, weights: Array | None, *columns: Array) -> Array:
    """Each unit's weight, then its weighted sum of each column."""
    amounts = [weights, *(column if weights is None else column * weights for column in columns)]
    return np.stack([np.bincount(units.codes, each, minlength=units.count) for each in amounts])


def label_tally(case: Case, units: Units, vary: Vary) -> Array:
    sample, classes = case.sample, len(case.sample.labels)

    def count() -> Array:
        predicted = sample.require_predicted()
        wrong = predicted != sample.truth
        own = table_of(sample.truth + classes * wrong, 2 * classes, units, sample.weights)
        amounts = wrong if sample.weights is None else wrong * sample.weights
        return np.concatenate([own, table_of(predicted, classes, units, amounts)])

    hits, misses, false_alarms = np.split(vary(case.design.remember(sample, ("labels", units), count)), 3)
    return case.metric.values(Counts(hits, misses, false_alarms, sample.counts.positive))


def varied_ranking(
    coarse: Ranking, scores: Array, is_positive: Array, weights: Array | None, units: Units, vary: Vary
) -> Ranking:
    levels = len(coarse.thresholds)
    table = table_of(coarse.level_of(scores) + levels * is_positive, 2 * levels, units, weights)
    fp, tp = np.split(vary(table), 2)
    return Ranking(coarse.thresholds, tp.cumsum(axis=0), fp.cumsum(axis=0))


def ranking_tally(case: Case, units: Units, vary: Vary) -> Array:
    sample, metric = case.sample, case.metric
    if not sample.task.has_threshold:
        return _class_rankings_tally(case, units, vary)
    coarse, scores = levels_for(metric, sample.corners), sample.require_scores()
    return metric.values(varied_ranking(coarse, scores, sample.is_positive, sample.weights, units, vary))


def _class_rankings_tally(case: Case, units: Units, vary: Vary) -> Array:
    sample, metric = case.sample, case.metric
    rankings, average = metric.class_rankings(sample), metric.definition.average
    weights = sample.balanced_weights if average == "pairs" else sample.weights
    most_levels = int(np.clip(_LEVELS_OF_ALL_CLASSES // len(rankings), 24, 300))
    total, shares = np.zeros(()), np.zeros(())
    for code, scores in sample.score_columns():
        coarse = coarsen(rankings[code], most_levels)
        ranking = varied_ranking(coarse, scores, sample.truth == code, weights, units, vary)
        share = ranking.positives if average == "weighted" else ranking.positives > 0
        total, shares = total + np.where(share, metric.values(ranking) * share, 0), shares + share
    return divide(total, shares)


def mean_tally(case: Case, units: Units, vary: Vary) -> Array:
    weight, total = vary(sums_of(units, case.sample.weights, case.metric.apply(case.sample)))
    means = divide(total, weight)
    return np.sqrt(means.clip(min=0)) if case.metric.definition.root else means


def r2_tally(case: Case, units: Units, vary: Vary) -> Array:
    sample = case.sample
    centred = deviations(sample)
    weight, first, second, errors = vary(
        sums_of(units, sample.weights, centred, centred**2, sample.errors**2)
    )
    variation = second - first * divide(first, weight)
    return 1 - divide(errors, np.where(variation > 1e-10 * second.max(), variation, 0))


def gap_table(sample: Sample, units: Units) -> Array:
    """Probability minus outcome, summed in each bin of the reliability diagram and each unit."""
    probability, came_true = forecasts(sample)
    gaps = (probability - came_true) * (1 if sample.weights is None else sample.weights)
    return table_of(bin_of(probability), BINS, units, gaps)


def ece_tally(case: Case, units: Units, vary: Vary) -> Array:
    sums = vary(np.concatenate([sums_of(units, case.sample.weights), gap_table(case.sample, units)]))
    return divide(np.abs(sums[1:]).sum(axis=0), sums[0])
