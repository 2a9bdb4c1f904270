"""Whether a model's outputs mean something else in a slice than on the rows as a whole.

A slice can score lower because its rows are harder for any model. The outputs then still mean the same
there: a score of 0.7 comes true as often as elsewhere. If they do not, a model that knew the slice would do
better.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.inference.design import Design, Units
from reportgen.inference.interval import two_sided_p
from reportgen.metrics.arrays import Array, divide
from reportgen.metrics.from_probabilities import forecasts
from reportgen.metrics.sample import Sample

_KNOTS = 7
_MOST_FITTED_ROWS = 50_000


@dataclass(frozen=True)
class Misfit:
    p_value: float
    share: float
    """How much of the slice's squared error a straight line of its own would remove."""


@dataclass(frozen=True, eq=False)
class MisfitTest:
    """For a model that gives scores or values."""

    sample: Sample
    design: Design

    def of(self, entries: Array) -> Misfit | None:
        """Probabilities or values that are right as they stand are no misfit, even if all others are off."""
        outputs, outcomes = self.pairs
        readings = [self.expected]
        if self.sample.probabilities or not self.sample.task.has_classes:
            readings.append(outputs)
        weights = self.sample.row_weights[entries]
        design = self.design.take(entries)
        units = [design.units(unit) for unit in design.clusters or ("rows",)]
        if weights.sum() <= 0 or min(each.count for each in units) < 3:
            return None
        tests = [self._test(each[entries], outcomes[entries], weights, units) for each in readings]
        return Misfit(max(test.p_value for test in tests), min(test.share for test in tests))

    def _test(self, expected: Array, outcomes: Array, weights: Array, units: list[Units]) -> Misfit:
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
            for each in units:
                error = np.sqrt(max(np.square(np.bincount(each.codes, terms)).sum(), floor))
                p_value = max(p_value, two_sided_p(total, error, each.count - 1))
            p_values.append(p_value)
        return Misfit(min(2 * min(p_values), 1.0), float(divide(removed, (weights * residuals**2).sum(), 0)))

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
