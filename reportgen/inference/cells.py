"""Pointwise intervals for the many rates of one table or curve, from the summed weights of a few cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reportgen.inference.design import Design
from reportgen.inference.interval import critical_value
from reportgen.inference.proportions import wilson_bounds
from reportgen.inference.resampling import MAX_UNITS
from reportgen.inference.sufficient_statistics import cell_sums
from reportgen.metrics.arrays import Array, divide


class Pointwise(NamedTuple):
    """NaN marks a value without rows, or an end that a single group cannot give."""

    value: Array
    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class Cells:
    """Each entry lies at one of `count` levels, and is positive or not.

    The methods take arrays by point, outcome (negative first) and level, which say how much a row of that
    cell counts at that point. Folds are pooled.
    """

    levels: Array
    count: int
    is_positive: Array
    weights: Array | None
    design: Design

    @cached_property
    def repeats(self) -> float:
        """How often each row is tested, which adds no evidence."""
        return len(self.levels) / self.design.units("rows").count

    def total(self, amounts: Array) -> Array:
        """Summed over the rows of one repeat."""
        return _summed(amounts, self._sums) / self.repeats

    def shares(self, counted: Array, among: Array) -> Pointwise:
        """Wilson's interval at Kish's effective size, or at that of the clusters (Korn and Graubard)."""
        whole = _summed(among, self._sums)
        value = divide(_summed(counted, self._sums), whole).clip(0, 1)
        rows = divide(whole**2, _summed(among**2, self._squares)) / self.design.inflation
        sizes = [(rows, critical_value(self.design.confidence))]
        for variance, t in self._cluster_variances(counted - value[:, None, None] * among, whole):
            by_spread = divide(value * (1 - value), variance, otherwise=np.inf)
            sizes.append((np.minimum(rows, np.where(by_spread > 0, by_spread, np.inf)), t))
        ends = np.array([[wilson_bounds(*each, t) for each in zip(value, n, strict=True)] for n, t in sizes])
        return self._pointwise(value, ends[..., 0].min(axis=0), ends[..., 1].max(axis=0))

    def means(self, amounts: Array, least: Array | float, most: Array | float) -> Pointwise:
        """Each end allows for one more row with the `least` or `most` amount possible (Fay and Feuer)."""
        whole = self._sums.sum()
        value = _summed(amounts, self._sums) / whole
        centred, row = amounts - value[:, None, None], self._squares.sum() / whole**2
        by_rows = _summed(centred**2, self._squares) / whole**2 * self.design.inflation
        spreads = [(by_rows, critical_value(self.design.confidence))]
        spreads += self._cluster_variances(centred, whole)

        def reach(extreme: Array) -> Array:
            return np.asarray(extreme + np.max([t * np.sqrt(v + extreme**2) for v, t in spreads], axis=0))

        low, high = value - reach((value - least) * row), value + reach((most - value) * row)
        return self._pointwise(value, np.maximum(low, least), np.minimum(high, most))

    def _pointwise(self, value: Array, low: Array, high: Array) -> Pointwise:
        has_spread = all(self.design.units(unit).count > 1 for unit in self.design.clusters)
        return Pointwise(value, *np.where(has_spread & np.isfinite(value), [low, high], np.nan))

    def _cluster_variances(self, residuals: Array, whole: Array) -> Iterator[tuple[Array, float]]:
        """For each kind of cluster, the variances by linearisation, and their critical value."""
        for unit in self.design.clusters:
            units = self.design.units(unit, MAX_UNITS)
            table = cell_sums(self._cells, 2 * self.count, units, self.weights)
            squares = np.square(_summed(residuals, table.reshape(2, self.count, -1))).sum(axis=1)
            df = max(min(units.count, self.design.effective_count(unit)) - 1, 1)
            variance = divide(squares, whole**2) * (1 + 1 / df) * self.design.inflation
            yield variance, critical_value(self.design.confidence, df)

    @cached_property
    def _cells(self) -> Array:
        return np.asarray(self.levels + self.count * self.is_positive)

    @cached_property
    def _sums(self) -> Array:
        return self._by_cell(self.weights)

    @cached_property
    def _squares(self) -> Array:
        return self._by_cell(None if self.weights is None else self.weights**2) * self.repeats

    def _by_cell(self, amounts: Array | None) -> Array:
        return np.bincount(self._cells, amounts, 2 * self.count).reshape(2, -1).astype(np.float64)


def by_outcome(parts: Array, negative: Array | float, positive: Array | float) -> Array:
    """From the part of each level that each point takes, the amounts for negative and positive rows."""
    return np.stack([parts * np.reshape(amount, (-1, 1)) for amount in (negative, positive)], axis=1)


def _summed(amounts: Array, table: Array) -> Array:
    # Not a matrix product: BLAS sums in an order that depends on its number of threads.
    return np.asarray(np.einsum("poc,oc...->p...", amounts, table))
