"""The population stability index of two samples, and how large chance alone makes it."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.metrics.arrays import Array

DECILES = np.arange(1, 10) / 10
MOST_CATEGORIES = 30
MIN_EXPECTED = 5
"""Of more categories than that, those with fewer expected rows on the smaller side are pooled."""


@dataclass(frozen=True, eq=False)
class Population:
    """Some rows, as one side of the comparison."""

    weights: Array | None
    size: float
    """The effective number of independent rows or groups."""

    @staticmethod
    def of(rows: Array, weights: Array | None, groups: Array | None) -> "Population":
        own = None if weights is None else weights[rows]
        units = np.bincount(rows if groups is None else groups[rows], own).astype(np.float64)
        units /= units.max(initial=0) or 1
        return Population(own, float(units.sum() ** 2 / np.square(units).sum()) if units.any() else 0)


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


def stability_index(
    codes: tuple[Array, Array], sides: tuple[Population, Population], confidence: float
) -> tuple[float, float]:
    """The index, and the value that it stays under with this confidence where nothing has changed.

    It is then close to (1/n + 1/m) times a chi-square variable with a degree of freedom less than its bins.
    """
    width = max(int(each.max()) for each in codes) + 1
    totals = np.array([np.bincount(own, side.weights, width) for own, side in zip(codes, sides, strict=True)])
    shares = (totals / totals.sum(axis=1, keepdims=True))[:, totals.any(axis=0)]
    if shares.shape[1] > MOST_CATEGORIES:
        rows = [len(own) for own in codes]
        expected = np.average(shares, axis=0, weights=rows) * min(rows)
        shares = shares[:, np.argsort(-expected, kind="stable")]
        kept = int(np.clip(np.count_nonzero(expected >= MIN_EXPECTED), 1, MOST_CATEGORIES - 1))
        shares = np.column_stack([shares[:, :kept], shares[:, kept:].sum(axis=1)])
    # An empty bin would make the index infinite, so it counts as half a row, though as no more than the other
    # side has there.
    halves = np.array([[0.5 / len(own)] for own in codes])
    train, test = np.where(shares > 0, shares, np.minimum(halves, shares[::-1]))
    freedom = shares.shape[1] - 1
    chance = special.chdtri(freedom, 1 - confidence) * sum(1 / side.size for side in sides) if freedom else 0
    return float(((test - train) * np.log(test / train)).sum()), float(chance)
