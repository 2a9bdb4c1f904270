"""The jackknife and the bootstrap of a metric, and the intervals that their replicates give."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import special

from reportgen.inference.design import Design, Unit
from reportgen.inference.interval import Interval, NoValidMethodError, critical_value, percentile_interval
from reportgen.inference.proportions import wilson_bounds
from reportgen.inference.statistic import Statistic
from reportgen.inference.sufficient_statistics import FromSums, Resampler
from reportgen.metrics.arrays import Array

# Beyond these numbers, units are merged at random. NARROW is for metrics with few sums for each unit.
MAX_UNITS = 500
MAX_UNITS_NARROW = 20_000
TABLE_RESAMPLES = 500

# Recomputing a metric from rows is slow, so all resamples together hold about this many rows.
ROW_BUDGET = 10_000_000
MAX_ROW_RESAMPLES = 300
MIN_ROW_RESAMPLES = 20
# Fewer resamples than this give a usable standard error, but no usable percentiles.
_ENOUGH_FOR_PERCENTILES = 200


@dataclass(frozen=True, eq=False)
class Replicates:
    """A metric's value in each resample. Two models share their draws, so their values can be subtracted."""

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
            raise NoValidMethodError(f"one {self.unit[:-1]} shows no variation")
        if finite.mean() < (1 if self.kind == "jackknife" else 0.7):
            raise NoValidMethodError(f"the value rests on too few {self.unit}")
        return np.asarray(self.values[finite])

    @cached_property
    def influences(self) -> Array:
        """How far each unit moves the value. Their squares sum to its variance."""
        count = len(self.defined)
        factor = (count - 1) / count if self.kind == "jackknife" else self.units / (self.units - 1) / count
        return np.asarray((self.defined.mean() - self.defined) * np.sqrt(factor))

    @cached_property
    def std_error(self) -> float:
        largest = float(np.abs(self.influences).max())
        return largest and largest * float(np.sqrt(np.square(self.influences / largest).sum()))

    @property
    def df(self) -> float:
        """Degrees of freedom: fewer than the units, where a few of them make up most of the variance."""
        most = min(self.units, len(self.defined)) - 1.0
        if self.kind == "bootstrap" or self.std_error == 0:
            return most
        # Satterthwaite's approximation, with the variance of the variance taken from the influences.
        unevenness = float(((self.influences / self.std_error) ** 4).sum()) - 1 / self.units
        return min(most, 2 / max(unevenness, 1e-12))


def jackknife(stat: Statistic, unit: Unit, from_sums: FromSums) -> Replicates:
    narrow = stat.metric.definition.reads != "ranking" and (
        stat.metric.definition.reads == "rows" or len(stat.sample.labels) <= 2
    )
    units = stat.design.units(unit, MAX_UNITS_NARROW if narrow else MAX_UNITS)
    values = from_sums(stat, units, _leave_each_out)
    bias = (units.count - 1) * float(values[1:].mean() - values[0])
    return Replicates(values[1:], "jackknife", unit, units.count, bias)


def _leave_each_out(table: Array) -> Array:
    """The sums over all units, then without each in turn."""
    total = table.sum(axis=1, keepdims=True)
    return np.concatenate([total, total - table], axis=1)


def table_bootstrap(stat: Statistic, unit: Unit, from_sums: FromSums) -> Replicates:
    """The bootstrap of unit sums, for a metric that is not smooth, where the jackknife is inconsistent."""
    units = stat.design.units(unit, MAX_UNITS)
    return Replicates(
        from_sums(stat, units, bootstrap_resampler(stat.design, units.count)), "bootstrap", unit, units.count
    )


def bootstrap_resampler(design: Design, units: int) -> Resampler:
    """A resampler that draws the units with replacement."""
    drawn = design.generator("units").integers(units, size=(units, TABLE_RESAMPLES))
    places = (drawn * TABLE_RESAMPLES + np.arange(TABLE_RESAMPLES)).ravel()
    times = np.bincount(places, minlength=drawn.size).reshape(drawn.shape).astype(np.float64)

    def sums(table: Array) -> Array:
        # Rounding to a power of two makes every partial sum exact, so that the result does not depend on the
        # number of BLAS threads.
        step = 2.0 ** (np.frexp(np.abs(table).sum())[1] - 42)
        return np.asarray((np.round(table / step) * step) @ times)

    return sums


def row_bootstrap(stat: Statistic, unit: Unit) -> Replicates:
    """The plain bootstrap. It is slow, but works for any metric, including the user's own."""
    sample, units = stat.sample, stat.design.units(unit)
    size = len(sample) if sample.scores is None else sample.scores.size
    resamples = int(np.clip(ROW_BUDGET // size, MIN_ROW_RESAMPLES, MAX_ROW_RESAMPLES))
    generator, entries = stat.design.generator("rows"), np.arange(len(sample))
    values = np.empty(resamples)
    for index in range(resamples):
        times = np.bincount(generator.integers(units.count, size=units.count), minlength=units.count)
        values[index] = stat.metric(sample.take(np.repeat(entries, times[units.codes]))).value
    return Replicates(values, "bootstrap", unit, units.count)


def replicate_interval(stat: Statistic, replicates: Replicates) -> Interval:
    """An interval on a scale that suits the metric's range. The replicates must vary."""
    method = f"{replicates.kind} over {replicates.unit}"
    floor, ceiling = stat.bounds
    if math.isfinite(floor) and math.isfinite(ceiling) and stat.metric.definition.needs != "probabilities":
        return Interval(*_korn_graubard(stat, replicates), method)
    if replicates.kind == "jackknife":
        return Interval(*_fay_feuer(stat, replicates), method)
    t = critical_value(stat.design.confidence, replicates.df)
    if len(replicates.defined) < _ENOUGH_FOR_PERCENTILES:
        return Interval(stat.value - t * replicates.std_error, stat.value + t * replicates.std_error, method)
    # Hesterberg's expanded percentiles, which make up for the bootstrap's narrowness with few units.
    tail = special.ndtr(-t * math.sqrt(replicates.units / (replicates.units - 1)))
    return percentile_interval(replicates.defined, tail, method)


def _korn_graubard(stat: Statistic, replicates: Replicates) -> tuple[float, float]:
    """Wilson's interval at the sample size that would give this variance (Korn and Graubard)."""
    floor, ceiling = stat.bounds
    span = ceiling - floor
    share = (stat.value - floor) / span
    rows = share * (1 - share) * (span / replicates.std_error) ** 2 or replicates.units
    low, high = wilson_bounds(share, rows, critical_value(stat.design.confidence, replicates.df))
    # Averaging over classes cancels their noise but not their small-sample bias, so with many classes the
    # bias can exceed the standard error.
    bias = replicates.bias if stat.sample.task.scores_each_class else 0
    return floor + span * low - max(bias, 0), floor + span * high - min(bias, 0)


def _fay_feuer(stat: Statistic, replicates: Replicates) -> tuple[float, float]:
    """Each end allows for one more unit as extreme as any seen, after Fay and Feuer.

    A sample that misses the largest losses underestimates both the mean and the variance, so the upper end of
    a symmetric interval is too often too low.
    """
    t = critical_value(stat.design.confidence, replicates.units - 1)
    floor, ceiling = stat.bounds
    ends = []
    for extreme in (float(replicates.influences.min()), float(replicates.influences.max())):
        margin = math.copysign(t * math.hypot(replicates.std_error, extreme), extreme)
        if math.isfinite(floor):
            ends.append(floor + _log_scale_step(stat.value + extreme - floor, margin))
        elif math.isfinite(ceiling):
            ends.append(ceiling - _log_scale_step(ceiling - stat.value - extreme, -margin))
        else:
            ends.append(stat.value + extreme + margin)
    return ends[0], ends[1]


def _log_scale_step(distance: float, margin: float) -> float:
    """A distance from a bound, moved by `reach` on the log scale."""
    if distance <= 0:
        return max(margin, 0)
    ratio = margin / distance
    # Continue linearly past a factor of e, or three rows could give an end in the millions.
    return distance * float(np.exp(ratio) if ratio <= 1 else math.e * ratio)
