"""Counts of right and wrong labels: all that the label metrics need to know."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.metrics.arrays import Array, Floats, divide


@dataclass(frozen=True, eq=False)
class Counts:
    """For each class: its rows labelled rightly, its rows missed, and others' rows given its label.

    The first axis is the class. Further axes hold many tables at once, such as one for each threshold
    or each resample, so that a metric is written once and still runs vectorised.
    """

    hits: Array
    misses: Array
    false_alarms: Array
    positive: int | None = None

    @classmethod
    def binary(cls, tp: Array, fp: Array, fn: Array, tn: Array) -> "Counts":
        errors = np.stack([fp, fn])
        return cls(np.stack([tn, tp]), errors, errors[::-1], positive=1)

    @cached_property
    def actual(self) -> Array:
        return np.asarray(self.hits + self.misses)

    @cached_property
    def predicted(self) -> Array:
        return np.asarray(self.hits + self.false_alarms)

    @cached_property
    def total(self) -> Array:
        return np.asarray(self.actual.sum(axis=0))

    @property
    def tp(self) -> Array:
        return np.asarray(self.hits[self.positive])

    @property
    def fp(self) -> Array:
        return np.asarray(self.false_alarms[self.positive])

    @property
    def fn(self) -> Array:
        return np.asarray(self.misses[self.positive])

    @property
    def tn(self) -> Array:
        return np.asarray(self.hits[0 if self.positive else 1])


@dataclass(frozen=True, eq=False)
class Share:
    """A metric that is so many rows out of so many, which entitles it to a binomial interval."""

    count: Array
    total: Array

    @property
    def value(self) -> Floats:
        return divide(self.count, self.total)


def count_pairs(truth: Array, predicted: Array, classes: int, weights: Array | None = None) -> Array:
    """The confusion matrix, truth in rows."""
    cells = truth.astype(np.intp) * classes
    cells += predicted
    return np.bincount(cells, weights, minlength=classes * classes).reshape(classes, classes)


def counts_of(matrix: Array, positive: int | None) -> Counts:
    errors = matrix.astype(np.float64)
    hits = errors.diagonal().copy()
    np.fill_diagonal(errors, 0)
    return Counts(hits, errors.sum(axis=1), errors.sum(axis=0), positive)
