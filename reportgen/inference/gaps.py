"""Bounds for the highest of several values less the lowest, and for the lowest over the highest.

Each pair of groups gets bounds from the two groups' own intervals, by the method of variance estimates
recovery (Zou and Donner). They therefore allow for weights, clusters, folds and runs as those intervals do.

The true gap is that of one fixed pair, so the largest of the pairs' upper bounds needs no adjustment. The
largest of their lower bounds is picked by the data, so those hold for all pairs at once (Bonferroni).
"""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple


class Bounded(NamedTuple):
    value: float
    low: float
    high: float


def level_for_all_pairs(confidence: float, groups: int, tries: int = 1) -> float:
    """`tries` counts the gaps from which the largest is taken."""
    pairs = math.comb(groups, 2) * tries
    return confidence if pairs <= 1 else 1 - (1 - confidence) / pairs


def gap_bounds(plain: Sequence[Bounded], wide: Sequence[Bounded]) -> tuple[float, float]:
    """`wide` holds the same groups as `plain`, at `level_for_all_pairs`."""
    low = max(_least_difference(first, second) for first, second in permutations(wide, 2))
    high = max(-_least_difference(first, second) for first, second in permutations(plain, 2))
    return max(low, 0.0), high


def ratio_bounds(plain: Sequence[Bounded], wide: Sequence[Bounded]) -> tuple[float, float]:
    """As `gap_bounds`, for values that cannot be negative."""
    low = min(_least_ratio(first, second) for first, second in permutations(plain, 2))
    inverse = max(_least_ratio(first, second) for first, second in permutations(wide, 2))
    return low, 1 / max(inverse, 1.0)


def _least_difference(first: Bounded, second: Bounded) -> float:
    return first.value - second.value - math.hypot(first.value - first.low, second.high - second.value)


def _least_ratio(first: Bounded, second: Bounded) -> float:
    """The r at which the lower bound of first − r × second is 0: the smaller root of a quadratic."""
    if first.low <= 0:
        return 0.0
    product = first.value * second.value
    constant = first.low * (2 * first.value - first.low)
    leading = second.high * (2 * second.value - second.high)
    divisor = product + math.sqrt(max(product**2 - constant * leading, 0))
    return constant / divisor if divisor else math.inf
