"""The population stability index of two samples, its interval, and how large chance alone makes it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.metrics.arrays import Array, effective_size

DECILES = np.arange(1, 10) / 10
MOST_CATEGORIES = 30
MIN_EXPECTED = 5
"""Of more categories than that, those with fewer expected rows on the smaller side are pooled."""
_NORMAL_FROM = 10_000


@dataclass(frozen=True, eq=False)
class Population:
    """Some rows, as one side of the comparison."""

    weights: Array | None
    size: float
    """The effective number of independent rows or groups, as if a group's rows were all alike."""
    row_size: float | None = None
    """The same as if they were independent. The truth lies between the two."""

    @staticmethod
    def of(rows: Array, weights: Array | None, groups: Array | None) -> "Population":
        own = None if weights is None else weights[rows]
        by_rows = _effective_units(rows, own)
        return Population(own, by_rows if groups is None else _effective_units(groups[rows], own), by_rows)


def _effective_units(units: Array, weights: Array | None) -> float:
    sizes = np.bincount(units, weights).astype(np.float64)
    return effective_size(sizes / (sizes.max(initial=0) or 1))


def number_bins(train: Array, test: Array, weights: Array | None) -> tuple[Array, Array]:
    """Codes by the training values' deciles, with the missing values in a bin of their own."""
    is_known = ~np.isnan(train) if weights is None else ~np.isnan(train) & (weights > 0)
    if not is_known.any():
        deciles = np.empty(0)
    elif weights is None or np.ptp(weights) == 0:
        deciles = np.quantile(np.sort(train[is_known]), DECILES)
    else:
        deciles = np.quantile(train[is_known], DECILES, method="inverted_cdf", weights=weights[is_known])
    # A value that fills several deciles gets its own bin, or a column of mostly one value would have one bin.
    edges, counts = np.unique(deciles, return_counts=True)
    edges = np.union1d(edges, np.nextafter(edges[counts > 1], -np.inf))

    def codes(values: Array) -> Array:
        found = (~np.isnan(values)).astype(np.int8)
        for edge in edges:  # with so few edges, this is several times faster than a binary search
            found += values > edge
        return found

    return codes(train), codes(test)


class Index(NamedTuple):
    value: float
    low: float
    high: float
    chance: float
    """The value that the index stays under, with the given confidence, where nothing has changed."""


def stability_index(
    codes: tuple[Array, Array], sides: tuple[Population, Population], confidence: float
) -> Index:
    """Where nothing has changed, the index is close to (1/n + 1/m) times a chi-square variable, with a degree
    of freedom less than its bins."""
    shares = _shares(codes, sides)
    freedom = shares.shape[1] - 1
    if not freedom:
        return Index(0, 0, 0, 0)
    # An empty bin would make the index infinite, so it counts as half a row, though as no more than the other
    # side has there.
    halves = np.array([[0.5 / len(own)] for own in codes])
    train, test = np.where(shares > 0, shares, np.minimum(halves, shares[::-1]))
    value = float(((test - train) * np.log(test / train)).sum())
    scale = sum(1 / side.size for side in sides)
    chance = float(special.chdtri(freedom, 1 - confidence) * scale)
    # After a shift the variable is noncentral, and its variance grows by 4 * scale * value. Nearly empty bins
    # add more, which the delta method measures.
    if value > 0:
        variance = _variance(train, test) / sides[0].size + _variance(test, train) / sides[1].size
        scale = max(scale, variance / (4 * value))
    tail = (1 - confidence) / 2
    low, high = (scale * _noncentrality(value / scale, freedom, below) for below in (1 - tail, tail))
    # A value near 0 is rare even without a shift, and would leave no room for one. Only the noise that is
    # certain may be taken off it.
    noise = freedom * sum(1 / (side.row_size or side.size) for side in sides)
    least_high = (np.sqrt(max(value - noise, 0)) - special.ndtri(tail) * np.sqrt(scale)) ** 2
    return Index(value, min(low, value), float(max(high, least_high, value)), chance)


def _shares(codes: tuple[Array, Array], sides: tuple[Population, Population]) -> Array:
    """A row for each side, and a column for each bin that is in use."""
    width = max(int(each.max()) for each in codes) + 1
    totals = np.array([np.bincount(own, side.weights, width) for own, side in zip(codes, sides, strict=True)])
    shares: Array = totals / totals.sum(axis=1, keepdims=True)
    if np.count_nonzero(shares.any(axis=0)) > MOST_CATEGORIES:
        rows = [len(own) for own in codes]
        expected = np.average(shares, axis=0, weights=rows) * min(rows)
        kept = min(int(np.count_nonzero(expected >= MIN_EXPECTED)), MOST_CATEGORIES - 1)
        common, rare = np.split(np.argsort(-expected, kind="stable"), [kept])
        counted = codes[0] if sides[0].weights is None else codes[0][sides[0].weights > 0]
        pooled = known_and_new(shares[:, rare], np.bincount(counted, minlength=width)[rare])
        shares = np.column_stack([shares[:, common], pooled])
    return shares[:, shares.any(axis=0)]


def known_and_new(shares: Array, training_rows: Array) -> Array:
    """Rare categories in two bins: those that the training rows have, and those that they lack.

    Some test rows have a new category by chance. The share to expect is that of the training rows which are
    alone in their category (Good and Turing), so those count as new, up to the test rows' share.
    """
    train, test = shares
    new = test[training_rows == 0].sum()
    expected = min(train[training_rows == 1].sum(), new)
    known = train[training_rows > 1].sum() + (train[training_rows == 1].sum() - expected)
    return np.array([[known, expected], [test[training_rows > 0].sum(), new]])


def _variance(own: Array, other: Array) -> float:
    """Of one row's effect on the index."""
    slopes = np.log(own / other) - other / own
    return float(np.average((slopes - np.average(slopes, weights=own)) ** 2, weights=own))


def _noncentrality(statistic: float, freedom: int, below: float) -> float:
    """At which a chi-square variable is below the statistic with this probability; 0 if it never is."""
    if special.chdtr(freedom, statistic) <= below:
        return 0
    if statistic > _NORMAL_FROM:
        return float((np.sqrt(statistic - freedom) - special.ndtri(below)) ** 2)
    return float(special.chndtrinc(statistic, freedom, below))
