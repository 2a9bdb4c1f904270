"""Tests of the difference between two models on the same rows."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.inference.areas import placements
from reportgen.inference.case import Case
from reportgen.inference.interval import Interval, critical, is_rounding, t_interval, two_sided
from reportgen.inference.proportions import trials
from reportgen.inference.replicates import Replicates
from reportgen.metrics.arrays import Array

# With fewer rows in a class, DeLong's test as published gives too many false alarms.
FEW_ROWS = 40


def mcnemar(first: Case, second: Case) -> Interval:
    """For a share of rows got right or wrong, whose denominator is the same for both models."""
    among = trials(first) if first.metric.definition.reads == "counts" else None
    differs = _is_right(first) != _is_right(second)
    rows = len(differs) if among is None else int(np.count_nonzero(among))
    discordant = int(np.count_nonzero(differs if among is None else differs & among))
    ahead = round((discordant + (first.value - second.value) * rows) / 2)
    behind = discordant - ahead
    p_value = min(1.0, 2 * float(special.bdtr(min(ahead, behind), discordant, 0.5))) if discordant else 1.0
    # Bonett and Price's interval, widened to the exact conditional one so that it agrees with the test.
    centre = (ahead - behind) / (rows + 2)
    reach = critical(first.design.confidence) * math.sqrt(
        ((discordant + 2) / (rows + 2) - centre**2) / (rows + 2)
    )
    low = 2 * _fewest_wins(ahead, behind, first.design.tail) - 1
    high = 1 - 2 * _fewest_wins(behind, ahead, first.design.tail)
    share = discordant / rows
    return Interval(
        min(centre - reach, low * share), max(centre + reach, high * share), "exact McNemar", p_value=p_value
    )


def delong(first: Case, second: Case) -> Interval | None:
    """None where the rows show no variation to test against."""
    if min(first.sides) < 2:
        return None
    shifts, is_positive = _row_placements(first) - _row_placements(second), first.sample.is_positive
    sides = [np.compress(is_positive, shifts), np.compress(~is_positive, shifts)]
    sizes = np.array([len(side) for side in sides])
    squares, freedom = sizes * np.array([side.var() for side in sides]), math.inf
    if is_rounding(math.sqrt(squares.sum() / len(shifts)), 1):
        return None
    # A few rows often agree by luck, so a small class gets the scatter of one more row placed at random.
    variances = (squares + (sizes < FEW_ROWS) / 12) / (sizes - 1) / sizes
    error = math.sqrt(variances.sum())
    if sizes.min() < FEW_ROWS:
        freedom = error**4 / float((variances**2 / (sizes - 1)).sum())
    return t_interval(first.value - second.value, error, freedom, first.design.confidence, "paired DeLong")


def resampled(
    first: Case, second: Case, ours: Replicates, theirs: Replicates, slack: float
) -> Interval | None:
    """None where the units show no variation. Up to `slack` of the difference may be bias."""
    confidence, gaps = first.design.confidence, ours.plus(theirs, -1)
    if is_rounding(gaps.error, first.value, second.value):
        return None
    method = f"paired {gaps.kind} over {gaps.unit}"
    difference, reach = first.value - second.value, slack + critical(confidence, gaps.freedom) * gaps.error
    p_value = two_sided(max(abs(difference) - slack, 0), gaps.error, gaps.freedom)
    test = Interval(difference - reach, difference + reach, method, p_value=p_value)
    if first.metric.definition.better == "zero":
        sums = ours.plus(theirs, +1)
        return nearer_zero(test, first.value + second.value, sums.error, sums.freedom)
    return test


def nearer_zero(test: Interval, total: float, error: float, freedom: float) -> Interval:
    """|a| − |b| has the sign of (a − b)(a + b), so both factors must differ from zero."""
    p_value = two_sided(total, error, freedom)
    return replace(test, p_value=max(test.p_value or 0.0, p_value))


def unpaired(first: Case, second: Case, ours: Interval, theirs: Interval) -> Interval:
    """From the two models' own intervals (Zou and Donner), as if they had been tested on different rows."""
    difference = first.value - second.value
    down = math.hypot(first.value - ours.low, theirs.high - second.value)
    up = math.hypot(ours.high - first.value, second.value - theirs.low)
    error = (down if difference > 0 else up) / critical(first.design.confidence)
    gap = abs(first.value) - abs(second.value) if first.metric.definition.better == "zero" else difference
    return Interval(difference - down, difference + up, "separate intervals", True, two_sided(gap, error))


def _is_right(case: Case) -> Array:
    if case.metric.definition.reads == "rows":
        return np.asarray(case.metric.apply(case.sample))
    return np.asarray(case.sample.predicted == case.sample.truth)


def _fewest_wins(wins: int, losses: int, tail: float) -> float:
    """The lower end of Clopper and Pearson's interval."""
    return float(special.betaincinv(wins, losses + 1, tail)) if wins else 0.0


def _row_placements(case: Case) -> Array:
    sample = case.sample

    def place() -> Array:
        ranking, scores = sample.corners, sample.require_scores()
        order = np.argsort(scores)[::-1]
        rows = np.diff(len(scores) - np.searchsorted(scores[order[::-1]], ranking.thresholds), prepend=0)
        beats, beaten = (np.repeat(each, rows) for each in placements(ranking))
        placed = np.empty(len(scores))
        placed[order] = np.where(sample.is_positive[order], beats, beaten)
        return placed

    return case.design.remember(sample, "placements", place)
