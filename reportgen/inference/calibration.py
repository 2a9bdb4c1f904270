"""A test of calibration, and the interval of the expected calibration error (ECE)."""

import math

import numpy as np
from scipy import special

from reportgen.inference.design import Design, Unit
from reportgen.inference.interval import Interval, critical_value, two_sided_p
from reportgen.inference.resampling import MAX_UNITS_NARROW
from reportgen.inference.statistic import Observations, Statistic, drop_zero_weights
from reportgen.inference.sufficient_statistics import gap_table, unit_sums
from reportgen.metrics.arrays import Array, weighted_mean
from reportgen.metrics.from_probabilities import BINS, bin_of, forecasts
from reportgen.metrics.sample import Sample

# A probability of 0 or 1 is usually rounded, so it is clipped: one miss must not fail the test.
_MIN_PROBABILITY = 1e-3

_HALVES = (slice(0, BINS // 2), slice(BINS // 2, BINS))
_BIN_RANGES = (*(slice(place, place + 1) for place in range(BINS)), *_HALVES)


def calibration_test(sample: Sample, design: Design) -> float | None:
    """The p-value for perfect calibration; None without probabilities or with a single cluster.

    Each bin, and each half of the range, gets an exact binomial test. Simes' rule combines them.
    """
    if sample.scores is None or not sample.probabilities or sample.total_weight <= 0:
        return None
    sample, design = drop_zero_weights(sample, design)
    if any(design.units(unit).count < 2 for unit in design.clusters):
        return None
    observed = Observations(sample, design)
    probability, outcome = forecasts(sample)
    places, weights = bin_of(probability), 1 if sample.weights is None else sample.weights
    weight = np.bincount(places, sample.weights, minlength=BINS)
    expected, actual = (np.bincount(places, each * weights, BINS) for each in (probability, outcome))
    tables = [gap_table(sample, design.units(unit, MAX_UNITS_NARROW)) for unit in design.clusters]
    # Rao and Scott's design effect shrinks the sample size. The t test over clusters alone rejects too often
    # when a few clusters hold all the rare events.
    by_rows = max(float(np.square((probability - outcome) * weights).sum()), 1e-300)
    inflation = max([1.0, *(table.sum(axis=0).var(ddof=1) * table.shape[1] / by_rows for table in tables)])
    p_values = []
    for bins in _BIN_RANGES:
        if (total := weight[bins].sum()) > 0:
            rows = observed.effective_n((places >= bins.start) & (places < bins.stop)) / inflation
            exact = _binomial_test(actual[bins].sum() / total * rows, rows, expected[bins].sum() / total)
            p_values.append(max([exact, *(_t_test(table[bins].sum(axis=0)) for table in tables)]))
    return float(min(1, (np.sort(p_values) * len(p_values) / np.arange(1, len(p_values) + 1)).min()))


def ece_interval(stat: Statistic) -> Interval:
    """Sampling noise biases the ECE upwards, so the lower end also subtracts an estimate of that bias."""
    ends = []
    for unit in stat.design.clusters or ("rows",):
        std_error, noise = ece_noise(stat, unit)
        margin = critical_value(stat.design.confidence, max(stat.design.units(unit).count - 1, 1)) * std_error
        ends += [stat.value - noise - margin, stat.value + margin]
    return Interval(min(ends), max(ends), "bin errors")


def ece_noise(stat: Statistic, unit: Unit) -> tuple[float, float]:
    """The ECE's standard error, and its upward bias from bins whose gap is within noise."""
    sample, units = stat.sample, stat.design.units(unit, MAX_UNITS_NARROW)
    gaps = gap_table(sample, units) / sample.total_weight
    gap = gaps.sum(axis=1, keepdims=True)
    centred = gaps - gap * unit_sums(units, sample.weights) / sample.total_weight
    probability, _ = forecasts(sample)
    # A bin without a miss has no observed variance, so p(1 - p) sets a floor.
    expected = np.maximum(probability * (1 - probability), _MIN_PROBABILITY)
    std_errors = np.sqrt(np.square(centred).sum(axis=1))
    joint = max(
        float(np.square((np.sign(gap) * centred).sum(axis=0)).sum()),
        float(np.square(std_errors).sum()),
        weighted_mean(expected, sample.weights) / stat.effective_n(),
    )
    unclear = np.abs(gap[:, 0]) < 3 * std_errors
    return math.sqrt(joint), math.sqrt(2 / math.pi) * float(std_errors[unclear].sum())


def _binomial_test(successes: float, rows: float, probability: float) -> float:
    """Two-sided, for fractional counts. It is conservative when the rows' probabilities differ."""
    probability, failures = min(max(probability, _MIN_PROBABILITY), 1 - _MIN_PROBABILITY), rows - successes
    at_least = special.betainc(successes, failures + 1, probability) if successes > 1e-9 else 1
    at_most = special.betaincc(successes + 1, failures, probability) if failures > 1e-9 else 1
    return float(min(1, 2 * at_least, 2 * at_most))


def _t_test(sums: Array) -> float:
    return two_sided_p(float(sums.mean()), float(sums.std(ddof=1)) / math.sqrt(len(sums)), len(sums) - 1)
