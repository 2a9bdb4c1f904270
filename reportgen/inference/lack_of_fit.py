"""Whether a model's outputs mean something else in a slice than on the rows as a whole.

A slice can score lower because its rows are harder for any model. The outputs then still mean the same
there: a score of 0.7 comes true as often as elsewhere. If they do not, a model that knew the slice would do
better.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from reportgen.inference.design import Design
from reportgen.inference.equivalence import p_odds_are_off, p_sum_reaches_zero
from reportgen.inference.interval import two_sided_p
from reportgen.inference.miscalibration import logistic_fit
from reportgen.metrics.arrays import Array, divide
from reportgen.metrics.from_probabilities import forecasts
from reportgen.metrics.sample import Sample

GROSS_ODDS_RATIO = 4
GROSS_ERROR_RATIO = 2
GROSS_EXTRA_ERROR_RATE = 0.25
_LEAST_CHANCE = 1e-4
_KNOTS = 7
_MOST_FITTED_ROWS = 50_000


@dataclass(frozen=True)
class LackOfFit:
    p_value: float
    share: float
    """How much of the slice's squared error a straight line of its own would remove."""
    odds_ratio: float | None
    """With classes, the factor by which the slice's odds are off. Rare events leave `share` small."""


@dataclass(frozen=True, eq=False)
class LackOfFitTest:
    """All but `gross_p_value` needs a model that gives scores or values."""

    sample: Sample
    design: Design

    def separation(self, codes: Array) -> float:
        """0 for slices with the same outputs, and 1 for ranges of the output, as rating grades are."""
        sizes = np.bincount(codes)
        between = divide(np.bincount(codes, self._ranks - 0.5) ** 2, sizes, 0).sum() / len(codes)
        # Ranks vary by 1/12 in all, and within a range by the square of its share of that.
        return float(between * 12 / (1 - ((sizes / len(codes)) ** 3).sum()))

    def of(self, inside: Array, is_band: bool) -> LackOfFit | None:
        """Probabilities or values that are right as they stand fit, even if all others are off."""
        (outputs, outcomes), has_classes = self.pairs, self.sample.task.has_classes
        weights, design = self.sample.row_weights[inside], self.design.take(np.flatnonzero(inside))
        if weights.sum() <= 0 or min(design.units(unit).count for unit in ("rows", *design.clusters)) < 3:
            return None
        if is_band and has_classes and not self.sample.probabilities:
            return None
        # The broken line would follow a band's own outcomes, and so hide its fault.
        is_hidden = is_band and has_classes
        readings = [special.expit(self._logits_as_elsewhere(inside)) if is_hidden else self.expected[inside]]
        if self.sample.probabilities or not has_classes:
            readings.append(outputs[inside])
        tests = [self._test(each, outcomes[inside], weights, design) for each in readings]
        return LackOfFit(
            max(test.p_value for test in tests),
            min(test.share for test in tests),
            min((test.odds_ratio for test in tests if test.odds_ratio), default=None),
        )

    def _test(self, expected: Array, outcomes: Array, weights: Array, design: Design) -> LackOfFit:
        """Score tests of the slice's own intercept and slope, with a sandwich variance."""
        residuals, centred = outcomes - expected, expected - np.average(expected, weights=weights)
        # A slice without a single positive shows no variance, so the expected one sets a floor.
        variances = expected * (1 - expected) if self.sample.task.has_classes else 0
        p_values, removed = [], 0.0
        for direction in (np.ones(len(expected)), centred * (np.abs(centred) > 1e-9 * np.abs(expected))):
            terms = weights * direction * residuals
            total, floor = float(terms.sum()), (np.square(weights * direction) * variances).sum()
            removed += float(divide(total**2, (weights * direction**2).sum(), 0))
            p_value = 0.0
            for units in map(design.units, design.clusters or ("rows",)):
                # Without centring, t could not exceed the square root of the number of units.
                variance = np.bincount(units.codes, terms).var(ddof=1) * units.count
                p_value = max(p_value, two_sided_p(total, math.sqrt(max(variance, floor)), units.count - 1))
            p_values.append(p_value)
        odds_ratio = None
        if self.sample.task.has_classes:
            stated, observed = (_logits(np.average(each, weights=weights)) for each in (expected, outcomes))
            odds_ratio = math.exp(abs(observed - stated))
        share = float(divide(removed, (weights * residuals**2).sum(), 0))
        return LackOfFit(min(2 * min(p_values), 1.0), share, odds_ratio)

    def gross_p_value(self, inside: Array, is_band: bool) -> float:
        """Of the hypothesis that the model is grossly worse on these entries than on the others."""
        sample, design = self.sample, self.design.take(np.flatnonzero(inside))
        weights, other_weights = sample.row_weights[inside], sample.row_weights[~inside]
        if min(weights.sum(), other_weights.sum()) <= 0:
            return 1.0
        if sample.scores is not None:
            if is_band and not sample.probabilities:
                return 1.0
            readings = [self._logits_as_elsewhere(inside)]
            if sample.probabilities:
                readings.append(self._log_odds[inside])
            outcomes = self.pairs[1][inside]
            return min(p_odds_are_off(each, outcomes, weights, design, GROSS_ODDS_RATIO) for each in readings)
        if sample.task.has_classes:
            errors = sample.require_predicted() != sample.truth
            gross = min(np.average(errors[~inside], weights=other_weights) + GROSS_EXTRA_ERROR_RATE, 1)
            variance = gross * (1 - gross)
        else:
            errors = np.abs(sample.require_predicted() - sample.truth)
            gross = GROSS_ERROR_RATIO * np.average(errors[~inside], weights=other_weights)
            variance = np.average((GROSS_ERROR_RATIO * errors[~inside] - gross) ** 2, weights=other_weights)
        return p_sum_reaches_zero(weights * (errors[inside] - gross), variance * (weights @ weights), design)

    def _logits_as_elsewhere(self, inside: Array) -> Array:
        """The log-odds that these entries' scores would stand for among the others."""
        others = np.flatnonzero(~inside)
        others = others[:: -(-len(others) // _MOST_FITTED_ROWS)]
        weights, logits = self.sample.row_weights[others], self._log_odds
        terms = np.vstack([np.ones(len(logits)), logits - logits[others].mean()])
        change = logistic_fit(terms[:, others], logits[others], weights * self.pairs[1][others], weights)[0]
        return _logits(special.expit(logits[inside] + change @ terms[:, inside]))

    @cached_property
    def _ranks(self) -> Array:
        """Of the outputs, between 0 and 1. Equal ones share their mean."""
        _, places, counts = np.unique(self.pairs[0], return_inverse=True, return_counts=True)
        return np.asarray((np.cumsum(counts) - counts / 2)[places] / len(places))

    @cached_property
    def _log_odds(self) -> Array:
        return _logits(self.pairs[0] if self.sample.probabilities else self._ranks)

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """Each row's output and outcome."""
        if self.sample.task.has_classes:
            return forecasts(self.sample)
        return self.sample.require_predicted(), self.sample.truth

    @cached_property
    def expected(self) -> Array:
        """Each row's expected outcome, by a broken line in the output that is fitted to all rows."""
        sample, (outputs, outcomes) = self.sample, self.pairs
        some = slice(None, None, -(-len(sample) // _MOST_FITTED_ROWS))
        knots = np.unique(np.quantile(outputs[some], np.linspace(0, 1, _KNOTS)))
        basis = np.stack([np.interp(outputs[some], knots, hat) for hat in np.eye(len(knots))], axis=1)
        roots = np.sqrt(sample.row_weights[some])
        heights = np.linalg.lstsq(basis * roots[:, None], outcomes[some] * roots)[0]
        expected = np.interp(outputs, knots, heights)
        return np.asarray(expected.clip(0, 1) if sample.task.has_classes else expected)


def _logits(chances: Array) -> Array:
    return np.asarray(special.logit(np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)))
