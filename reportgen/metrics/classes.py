"""A sample seen class by class."""

from dataclasses import dataclass

import numpy as np

from reportgen.metrics.arrays import Array
from reportgen.metrics.averages import class_fbeta, class_precision, class_recall
from reportgen.metrics.counts import count_pairs
from reportgen.metrics.sample import Sample


@dataclass(frozen=True, eq=False)
class PerClass:
    """In label order, with NaN where undefined. The rates are weighted; `support` counts rows."""

    precision: Array
    recall: Array
    f1: Array
    support: Array


def confusion(sample: Sample) -> Array:
    """Rows by true class (down) and predicted class (across), unweighted."""
    if sample.weights is None:
        return sample.matrix
    return count_pairs(sample.truth, sample.require_predicted(), len(sample.labels))


def per_class(sample: Sample) -> PerClass:
    counts = sample.counts
    return PerClass(
        class_precision(counts, otherwise=np.nan),
        class_recall(counts, otherwise=np.nan),
        class_fbeta(counts, otherwise=np.nan),
        np.bincount(sample.truth, minlength=len(sample.labels)),
    )
