"""Metrics of classes that have an order."""

from functools import partial

import numpy as np

from reportgen.metrics.arrays import Array, divide
from reportgen.metrics.definition import metric
from reportgen.metrics.sample import Sample

POWERS = {"kappa_linear": 1, "kappa_quadratic": 2}


def penalties(classes: int, power: int) -> Array:
    """By true class and prediction. The last column is for a prediction that is no class: the worst."""
    steps = np.abs(np.subtract.outer(np.arange(classes), np.arange(classes + 1.0)))
    steps[:, -1] = classes - 1
    return np.asarray(steps**power)


def kappa_from_sums(penalty: Array, actual: Array, predicted: Array, table: Array) -> Array:
    """From the summed penalty and each class's true and predicted rows. Further axes hold resamples."""
    by_class = np.einsum("ij,j...->i...", table[:, : len(predicted)], predicted)
    return 1 - divide(penalty * actual.sum(axis=0), (actual * by_class).sum(axis=0))


def kappa_from_matrix(matrix: Array, power: int) -> Array:
    table = penalties(len(matrix), power)
    penalty = np.einsum("ij,ij...->...", table[:, : matrix.shape[1]], matrix)
    return kappa_from_sums(penalty, matrix.sum(axis=1), matrix.sum(axis=0), table)


def _weighted_kappa(sample: Sample, power: int) -> float:
    return float(kappa_from_matrix(sample.matrix, power))


for _name, _power in POWERS.items():
    metric(
        _name,
        title=f"Cohen's kappa ({_name.removeprefix('kappa_')})",
        reads="sample",
        bounds=(-1, 1),
        unit="other",
        formula=f"1 − mean {'squared ' if _power == 2 else ''}distance between true and predicted class "
        "/ the same for guessing with the same class shares",
        use_when="the classes have an order, and a near miss is better than a far one",
        undefined="the truth and the predictions hold one and the same class",
        needs_order=True,
    )(partial(_weighted_kappa, power=_power))
