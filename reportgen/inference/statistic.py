"""A sample with its design, and a metric's value on it: the input of every interval and test."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.inference.design import Design
from reportgen.metrics.arrays import Array, divide
from reportgen.metrics.definition import Metric
from reportgen.metrics.sample import Sample


@dataclass(frozen=True, eq=False)
class Observations:
    """A sample with its design, from which its effective size follows."""

    sample: Sample
    design: Design
    groups_as_rows: bool = False
    """Count each group as one observation, as if its rows were perfectly correlated."""

    @cached_property
    def is_weighted(self) -> bool:
        weights = self.sample.weights
        return weights is not None and bool(weights.min() < weights.max())

    @property
    def counts_as_rows(self) -> bool:
        """Whether each entry is one observation, so that the effective size is the plain count."""
        return not (self.is_weighted or self.groups_as_rows or self.design.has_repeats)

    def effective_n(self, among: Array | None = None) -> float:
        """Kish's effective sample size, of all entries or of those that a mask selects."""
        if self.counts_as_rows:
            return float(len(self.sample) if among is None else np.count_nonzero(among))
        weights = np.ones(len(self.sample)) if self.sample.weights is None else self.sample.weights
        weights = weights / weights.max() * (1 if among is None else among)
        if self.groups_as_rows or self.design.has_repeats:
            units = self.design.units("groups" if self.groups_as_rows else "rows")
            weights = np.bincount(units.codes, weights)
        return float(divide(weights.sum() ** 2, np.square(weights).sum(), otherwise=0))

    @cached_property
    def class_effective_n(self) -> Array:
        if self.counts_as_rows:
            return np.bincount(self.sample.truth, minlength=len(self.sample.labels)).astype(np.float64)
        return np.array(
            [self.effective_n(self.sample.truth == code) for code in range(len(self.sample.labels))]
        )

    @property
    def binary_effective_n(self) -> tuple[float, float]:
        """The effective numbers of positives and of negatives."""
        positive = self.sample.positive or 0
        return float(self.class_effective_n[positive]), float(self.class_effective_n[1 - positive])


@dataclass(frozen=True, eq=False)
class Statistic(Observations):
    """A metric with its value on all the entries, which must be defined."""

    metric: Metric = field(kw_only=True)
    value: float = field(kw_only=True)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.metric.bounds(self.sample.task)


def drop_zero_weights(sample: Sample, design: Design) -> tuple[Sample, Design]:
    """Rows of weight 0 carry no information, so they must not count towards a sample size."""
    weights = sample.weights
    if weights is None or weights.all():
        return sample, design
    counted = weights > 0
    return design.cached(sample, "counted", lambda: (sample.take(counted), design.take(counted)))
