"""The Bayesian bootstrap of cell counts, with a prior worth two rows.

A plain bootstrap never draws a kind of error that the sample lacks, so its intervals are too narrow on small
samples. The prior's pseudo-counts give every kind of error some probability.
"""

from dataclasses import replace

import numpy as np

from reportgen.inference.interval import Interval, percentile_interval
from reportgen.inference.statistic import Observations, Statistic
from reportgen.inference.sufficient_statistics import coarsen, coarsen_for
from reportgen.metrics.arrays import Array, divide
from reportgen.metrics.counts import Counts
from reportgen.metrics.from_scores import separation
from reportgen.metrics.ordered import POWERS, kappa_from_matrix
from reportgen.metrics.ranking import Ranking, increments

METHOD = "Bayesian bootstrap"
COUNT_RESAMPLES = 2000
RANKING_RESAMPLES = 1000

# A table of k classes has k² cells to draw.
MAX_CLASSES = 20


def counts_interval(stat: Statistic) -> Interval:
    key = ("drawn counts", stat.groups_as_rows)
    counts = stat.design.cached(stat.sample, key, lambda: _draw_counts(stat))
    return percentile_interval(stat.metric.values(counts), stat.design.tail, METHOD)


def ranking_interval(stat: Statistic) -> Interval:
    ranking = draw_rankings(stat, coarsen_for(stat.metric, stat.sample.corners))
    return percentile_interval(stat.metric.values(ranking), stat.design.tail, METHOD)


def weighted_kappa_interval(stat: Statistic) -> Interval:
    values = kappa_from_matrix(_draw_matrices(stat), POWERS[stat.metric.definition.name])
    return percentile_interval(values, stat.design.tail, METHOD)


def ks_interval(stat: Statistic) -> Interval:
    """A maximum is biased upwards, so the lower end allows for the luckiest threshold that could be best."""
    coarse, tail = coarsen(stat.sample.corners), stat.design.tail
    observed, drawn = separation(coarse), separation(draw_rankings(stat, coarse))
    errors = drawn[1:-1] - observed[:, None]
    contends = observed >= observed.max() - max(np.quantile(errors.max(axis=0), 0.9), 0)
    low = stat.value - float(np.quantile(errors[contends].max(axis=0), 1 - tail))
    # The rates move in steps of one row, so correct for continuity as Newcombe (1998) does.
    low -= sum(0.5 / rows for rows in stat.binary_effective_n)
    plain = percentile_interval(drawn.max(axis=0), tail, METHOD)
    return replace(plain, low=min(plain.low, low))


def draw_rankings(observed: Observations, ranking: Ranking, resamples: int = RANKING_RESAMPLES) -> Ranking:
    """Resampled rankings. The prior gives each class half a row above all scores and half a row below."""
    generator = observed.design.generator("rankings")
    drawn = []
    for running, effective_n in zip((ranking.tp, ranking.fp), observed.binary_effective_n, strict=True):
        row_weight = running[-1] / effective_n if effective_n else 0.0
        rows = np.concatenate([[0.5], divide(increments(running), row_weight, 0), [0.5]])
        drawn.append((_draw(generator, rows, resamples) * row_weight).cumsum(axis=0))
    return Ranking(np.concatenate([[np.inf], ranking.thresholds, [-np.inf]]), *drawn)


def _draw_matrices(observed: Observations) -> Array:
    sample = observed.sample
    row_weight = divide(sample.class_weights, observed.class_effective_n, 0)[:, None]
    rows, classes = divide(sample.matrix, row_weight, 0), len(sample.labels)
    rows[:, :classes] += _pseudo_counts(sample.counts)
    return _draw(observed.design.generator("counts"), rows, COUNT_RESAMPLES) * row_weight[..., None]


def _draw_counts(observed: Observations) -> Counts:
    sample, cells = observed.sample, _draw_matrices(observed)
    classes = len(sample.labels)
    diagonal = np.arange(classes)
    hits = cells[diagonal, diagonal]
    cells[diagonal, diagonal] = 0
    return replace(
        sample.counts, hits=hits, misses=cells.sum(axis=1), false_alarms=cells.sum(axis=0)[:classes]
    )


def _pseudo_counts(counts: Counts) -> Array:
    """One correct and one wrong row, spread over the classes present. For two, this is Jeffreys' prior."""
    true, seen = counts.actual > 0, counts.actual + counts.predicted > 0
    right = np.diag(true)
    wrong = np.outer(true, seen | (seen.sum() < 2)) & ~right
    return np.asarray(right / right.sum() + wrong / max(wrong.sum(), 1))


def _draw(generator: np.random.Generator, rows: Array, resamples: int) -> Array:
    drawn = np.zeros((*rows.shape, resamples))
    filled = rows > 0
    drawn[filled] = generator.standard_gamma(rows[filled][:, None], (filled.sum(), resamples))
    return drawn
