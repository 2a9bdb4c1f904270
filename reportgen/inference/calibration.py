"""Whether probabilities are off by more than chance, and by how much at most and at least."""

import math

import numpy as np
from scipy import special

from reportgen.inference.case import Case, Evidence, without_weightless
from reportgen.inference.design import Design, Unit
from reportgen.inference.interval import Interval, critical, two_sided
from reportgen.inference.replicates import MOST_UNITS_NARROW
from reportgen.inference.tallies import gap_table, sums_of
from reportgen.metrics.arrays import Array, weighted_mean
from reportgen.metrics.from_probabilities import BINS, bin_of, forecasts
from reportgen.metrics.sample import Sample

# A probability of exactly 0 or 1 is usually a rounded one, and one exception should not refute it.
_SUREST = 1e-3

_HALVES = (slice(0, BINS // 2), slice(BINS // 2, BINS))
_STRETCHES = (*(slice(place, place + 1) for place in range(BINS)), *_HALVES)


def calibration_test(sample: Sample, design: Design) -> float | None:
    """The p-value of the probabilities being right; None if there are none, or no independent units.

    Each bin, and each half of the range, gets an exact binomial test, and Simes' rule joins them.
    """
    if sample.scores is None or not sample.probabilities or sample.total_weight <= 0:
        return None
    sample, design = without_weightless(sample, design)
    if any(design.units(unit).count < 2 for unit in design.clusters):
        return None
    evidence = Evidence(sample, design)
    probability, came_true = forecasts(sample)
    places, weights = bin_of(probability), 1 if sample.weights is None else sample.weights
    weight = np.bincount(places, sample.weights, minlength=BINS)
    promised, kept = (np.bincount(places, each * weights, BINS) for each in (probability, came_true))
    tables = [gap_table(sample, design.units(unit, MOST_UNITS_NARROW)) for unit in design.clusters]
    # Rao and Scott's design effect. The t test alone is too bold where a few units hold the rare events.
    by_rows = max(float(np.square((probability - came_true) * weights).sum()), 1e-300)
    inflation = max([1.0, *(table.sum(axis=0).var(ddof=1) * table.shape[1] / by_rows for table in tables)])
    p_values = []
    for stretch in _STRETCHES:
        if (total := weight[stretch].sum()) > 0:
            rows = evidence.worth((places >= stretch.start) & (places < stretch.stop)) / inflation
            exact = _binomial_test(kept[stretch].sum() / total * rows, rows, promised[stretch].sum() / total)
            p_values.append(max([exact, *(_t_test(table[stretch].sum(axis=0)) for table in tables)]))
    return float(min(1, (np.sort(p_values) * len(p_values) / np.arange(1, len(p_values) + 1)).min()))


def ece_interval(case: Case) -> Interval:
    """Noise alone gives a bin a gap, so the lower end also takes off what noise could explain."""
    ends = []
    for unit in case.design.clusters or ("rows",):
        error, noise = ece_noise(case, unit)
        reach = critical(case.design.confidence, max(case.design.units(unit).count - 1, 1)) * error
        ends += [case.value - noise - reach, case.value + reach]
    return Interval(min(ends), max(ends), "bin errors")


def ece_noise(case: Case, unit: Unit) -> tuple[float, float]:
    """The standard error of the calibration error, and how much of the value may be noise."""
    sample, units = case.sample, case.design.units(unit, MOST_UNITS_NARROW)
    gaps = gap_table(sample, units) / sample.total_weight
    gap = gaps.sum(axis=1, keepdims=True)
    centred = gaps - gap * sums_of(units, sample.weights) / sample.total_weight
    probability, _ = forecasts(sample)
    # Where no row of a bin went wrong, its own probabilities still say how much it could vary.
    promised = np.maximum(probability * (1 - probability), _SUREST)
    errors = np.sqrt(np.square(centred).sum(axis=1))
    joint = max(
        float(np.square((np.sign(gap) * centred).sum(axis=0)).sum()),
        float(np.square(errors).sum()),
        weighted_mean(promised, sample.weights) / case.worth(),
    )
    unclear = np.abs(gap[:, 0]) < 3 * errors
    return math.sqrt(joint), math.sqrt(2 / math.pi) * float(errors[unclear].sum())


def _binomial_test(successes: float, rows: float, probability: float) -> float:
    """Two-sided, for counts that need not be whole. Unequal probabilities only make it cautious."""
    probability, failures = min(max(probability, _SUREST), 1 - _SUREST), rows - successes
    at_least = special.betainc(successes, failures + 1, probability) if successes > 1e-9 else 1
    at_most = special.betaincc(successes + 1, failures, probability) if failures > 1e-9 else 1
    return float(min(1, 2 * at_least, 2 * at_most))


def _t_test(sums: Array) -> float:
    return two_sided(float(sums.mean()), float(sums.std(ddof=1)) / math.sqrt(len(sums)), len(sums) - 1)
