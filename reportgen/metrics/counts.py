"""Confusion counts, from which every metric of labels is computed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.metrics.arrays import Array, Floats, divide


@dataclass(frozen=True, eq=False)
class Counts:
    """For each class: true positives (`hits`), false negatives and false positives.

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
    """A metric that is a proportion of rows, so that a binomial interval applies."""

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


def count_classes(truth: Array, predicted: Array, classes: int, weights: Array | None = None) -> Counts:
    """Count without a confusion matrix, which for thousands of classes is larger than the data."""
    wrong = truth != predicted

    def count(codes: Array, among: Array) -> Array:
        return np.bincount(codes, among if weights is None else among * weights, minlength=classes)

    return Counts(count(truth, ~wrong), count(truth, wrong), count(predicted, wrong))


def count_two_classes(matrix: Array, positive: int | None) -> Counts:
    cells = matrix.astype(np.float64)
    misses = cells[[0, 1], [1, 0]]
    return Counts(cells.diagonal(), misses, misses[::-1], positive)
