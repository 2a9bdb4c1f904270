"""Intervals from a metric's replicates, on a scale that suits its range."""

import math

import numpy as np
from scipy import special

from reportgen.inference.case import Case
from reportgen.inference.interval import Interval, critical, percentile_interval
from reportgen.inference.proportions import score_bounds
from reportgen.inference.replicates import Replicates

# Fewer resamples than this give a usable standard error, but no usable percentiles.
_ENOUGH_FOR_PERCENTILES = 200


def spread_interval(case: Case, replicates: Replicates) -> Interval:
    """The replicates must vary."""
    method = f"{replicates.kind} over {replicates.unit}"
    floor, ceiling = case.bounds
    if math.isfinite(floor) and math.isfinite(ceiling) and case.metric.definition.needs != "probabilities":
        return Interval(*_bounded(case, replicates), method)
    if replicates.kind == "jackknife":
        return Interval(*_skewed(case, replicates), method)
    t = critical(case.design.confidence, replicates.freedom)
    if len(replicates.defined) < _ENOUGH_FOR_PERCENTILES:
        return Interval(case.value - t * replicates.error, case.value + t * replicates.error, method)
    # Hesterberg's expanded percentiles, which make up for the bootstrap's narrowness with few units.
    tail = special.ndtr(-t * math.sqrt(replicates.units / (replicates.units - 1)))
    return percentile_interval(replicates.defined, tail, method)


def _bounded(case: Case, replicates: Replicates) -> tuple[float, float]:
    """Wilson's interval for as many rows as would give this variance (Korn and Graubard)."""
    floor, ceiling = case.bounds
    span = ceiling - floor
    share = (case.value - floor) / span
    rows = share * (1 - share) * (span / replicates.error) ** 2 or replicates.units
    low, high = score_bounds(share, rows, critical(case.design.confidence, replicates.freedom))
    # An average over classes keeps each small class's bias while their noise cancels, so that with
    # many classes the bias can exceed the standard error.
    bias = replicates.bias if case.sample.task.scores_each_class else 0
    return floor + span * low - max(bias, 0), floor + span * high - min(bias, 0)


def _skewed(case: Case, replicates: Replicates) -> tuple[float, float]:
    """Each end allows for one more unit as extreme as any seen, after Fay and Feuer.

    A sample of losses that happens to lack its tail has both a low mean and a low variance, so a plain
    interval ends too low far more often than it should.
    """
    t = critical(case.design.confidence, replicates.units - 1)
    floor, ceiling = case.bounds
    ends = []
    for push in (float(replicates.influences.min()), float(replicates.influences.max())):
        reach = math.copysign(t * math.hypot(replicates.error, push), push)
        if math.isfinite(floor):
            ends.append(floor + _stretched(case.value + push - floor, reach))
        elif math.isfinite(ceiling):
            ends.append(ceiling - _stretched(ceiling - case.value - push, -reach))
        else:
            ends.append(case.value + push + reach)
    return ends[0], ends[1]


def _stretched(distance: float, reach: float) -> float:
    """A distance from a bound, moved by `reach` on the log scale."""
    if distance <= 0:
        return max(reach, 0)
    ratio = reach / distance
    # Past a factor of e the curve goes on straight, or three rows would give an end in the millions.
    return distance * float(np.exp(ratio) if ratio <= 1 else math.e * ratio)
