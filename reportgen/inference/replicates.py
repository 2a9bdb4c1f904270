"""A metric recomputed with each unit left out (the jackknife), or on units drawn anew (the bootstrap)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.inference.case import Case
from reportgen.inference.design import Design, Unit
from reportgen.inference.interval import NoneValidError
from reportgen.inference.tallies import Tally, Vary
from reportgen.metrics.arrays import Array

# Beyond these numbers, units are merged at random. A table with a few rows can afford more columns.
MOST_UNITS = 500
MOST_UNITS_NARROW = 20_000
TABLE_RESAMPLES = 500

# Recomputing a metric from its rows is slow, so the resamples of all sizes total about this many rows.
ROW_BUDGET = 10_000_000
MOST_ROW_RESAMPLES = 300
FEWEST_ROW_RESAMPLES = 20


@dataclass(frozen=True, eq=False)
class Replicates:
    """Two models' replicates come from the same units and draws, so they can be subtracted."""

    values: Array
    kind: Literal["jackknife", "bootstrap"]
    unit: Unit
    units: int
    bias: float = 0
    """The jackknife's estimate of how far the value lies above the truth on average."""

    def plus(self, other: "Replicates", sign: int) -> "Replicates":
        return replace(self, values=self.values + sign * other.values)

    @cached_property
    def defined(self) -> Array:
        finite = np.isfinite(self.values)
        if self.units < 2:
            raise NoneValidError(f"one {self.unit[:-1]} shows no variation")
        if finite.mean() < (1 if self.kind == "jackknife" else 0.7):
            raise NoneValidError(f"the value rests on too few {self.unit}")
        return np.asarray(self.values[finite])

    @cached_property
    def influences(self) -> Array:
        """How far each unit moves the value. Their squares sum to its variance."""
        count = len(self.defined)
        factor = (count - 1) / count if self.kind == "jackknife" else self.units / (self.units - 1) / count
        return np.asarray((self.defined.mean() - self.defined) * np.sqrt(factor))

    @cached_property
    def error(self) -> float:
        largest = float(np.abs(self.influences).max())
        return largest and largest * float(np.sqrt(np.square(self.influences / largest).sum()))

    @property
    def freedom(self) -> float:
        """Degrees of freedom: fewer than the units, where a few of them make up most of the variance."""
        most = min(self.units, len(self.defined)) - 1.0
        if self.kind == "bootstrap" or self.error == 0:
            return most
        # Satterthwaite's approximation, with the variance of the variance taken from the influences.
        unevenness = float(((self.influences / self.error) ** 4).sum()) - 1 / self.units
        return min(most, 2 / max(unevenness, 1e-12))


def jackknife(case: Case, unit: Unit, tally: Tally) -> Replicates:
    narrow = case.metric.definition.reads != "ranking" and (
        case.metric.definition.reads == "rows" or len(case.sample.labels) <= 2
    )
    units = case.design.units(unit, MOST_UNITS_NARROW if narrow else MOST_UNITS)
    values = tally(case, units, _leave_each_out)
    bias = (units.count - 1) * float(values[1:].mean() - values[0])
    return Replicates(values[1:], "jackknife", unit, units.count, bias)


def _leave_each_out(table: Array) -> Array:
    """The sums over all units, then without each in turn."""
    total = table.sum(axis=1, keepdims=True)
    return np.concatenate([total, total - table], axis=1)


def table_bootstrap(case: Case, unit: Unit, tally: Tally) -> Replicates:
    """For a metric that moves in jumps, of which the jackknife makes nothing."""
    units = case.design.units(unit, MOST_UNITS)
    return Replicates(tally(case, units, redraw(case.design, units.count)), "bootstrap", unit, units.count)


def redraw(design: Design, units: int) -> Vary:
    """Sums over `units` units drawn with replacement."""
    drawn = design.generator("units").integers(units, size=(units, TABLE_RESAMPLES))
    places = (drawn * TABLE_RESAMPLES + np.arange(TABLE_RESAMPLES)).ravel()
    times = np.bincount(places, minlength=drawn.size).reshape(drawn.shape).astype(np.float64)

    def sums(table: Array) -> Array:
        # On this grid every partial sum is exact, so BLAS gives the same bits with any number of threads.
        step = 2.0 ** (np.frexp(np.abs(table).sum())[1] - 42)
        return np.asarray((np.round(table / step) * step) @ times)

    return sums


def row_bootstrap(case: Case, unit: Unit) -> Replicates:
    """For any metric at all, such as the user's own."""
    sample, units = case.sample, case.design.units(unit)
    size = len(sample) if sample.scores is None else sample.scores.size
    resamples = int(np.clip(ROW_BUDGET // size, FEWEST_ROW_RESAMPLES, MOST_ROW_RESAMPLES))
    generator, entries = case.design.generator("rows"), np.arange(len(sample))
    values = np.empty(resamples)
    for index in range(resamples):
        times = np.bincount(generator.integers(units.count, size=units.count), minlength=units.count)
        values[index] = case.metric(sample.take(np.repeat(entries, times[units.codes]))).value
    return Replicates(values, "bootstrap", unit, units.count)
