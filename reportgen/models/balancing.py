"""Evens out the classes of the training rows."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.metrics.arrays import Array
from reportgen.models.preprocessing import Matrix
from reportgen.spec.model import Balance

SMOTE_NEIGHBOURS = 5


def balanced(
    balance: Balance, matrix: Matrix, truth: Array, weights: Array | None, indicators: int, seed: int
) -> tuple[Matrix, Array, Array | None]:
    """The last `indicators` columns of the matrix are one-hot. Only `smote` cannot take a DataFrame."""
    if balance == "none":
        return matrix, truth, weights
    if balance == "class_weight":
        return matrix, truth, class_weighted(truth, weights)
    if balance == "smote":
        return smote(matrix, truth, weights, indicators, seed)
    places = oversampled(truth, seed) if balance == "oversample" else undersampled(truth, seed)
    matrix = matrix.take(places) if isinstance(matrix, pd.DataFrame) else matrix[places]
    return matrix, truth[places], None if weights is None else weights[places]


def class_weighted(truth: Array, weights: Array | None) -> Array:
    """Each row's weight times n / (classes × n_c), where n and n_c sum the weights."""
    weights = np.ones(len(truth)) if weights is None else weights
    totals = np.bincount(truth, weights)
    factors = totals.sum() / (np.count_nonzero(totals) * np.where(totals > 0, totals, 1))
    return np.asarray(weights * factors[truth])


def _members(truth: Array) -> list[Array]:
    order = np.argsort(truth, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(truth[order])) + 1)


def oversampled(truth: Array, seed: int) -> Array:
    """Places of all the rows, then of copies that bring each class up to the largest."""
    random, classes = np.random.default_rng(seed), _members(truth)
    largest = max(map(len, classes))
    return np.concatenate(
        [np.arange(len(truth)), *(random.choice(rows, largest - len(rows)) for rows in classes)]
    )


def undersampled(truth: Array, seed: int) -> Array:
    """Places of as many rows of each class as the smallest has."""
    random, classes = np.random.default_rng(seed), _members(truth)
    smallest = min(map(len, classes))
    return np.sort(np.concatenate([random.choice(rows, smallest, replace=False) for rows in classes]))


def smote(
    matrix: Matrix, truth: Array, weights: Array | None, indicators: int, seed: int
) -> tuple[Matrix, Array, Array | None]:
    """The rows, then new ones between neighbours. A new row has the mean weight of its class."""
    classes = _members(truth)
    largest = max(map(len, classes))
    lacking = [(rows, largest - len(rows)) for rows in classes if len(rows) < largest]
    made = [_between(matrix[rows], count, indicators, seed) for rows, count in lacking]
    matrix = (
        sparse.vstack([matrix, *made], format="csr")
        if sparse.issparse(matrix)
        else np.vstack([matrix, *made])
    )
    if weights is not None:
        weights = np.concatenate(
            [weights, *(np.full(count, weights[rows].mean()) for rows, count in lacking)]
        )
    return (
        matrix,
        np.concatenate([truth, *(np.full(count, truth[rows[0]]) for rows, count in lacking)]),
        weights,
    )


def _between(members: Matrix, count: int, indicators: int, seed: int) -> Matrix:
    from imblearn.over_sampling import SMOTE

    size, width = members.shape
    if size == 1:
        return members[np.zeros(count, dtype=np.intp)]
    sampler = SMOTE(
        sampling_strategy={1: size + count}, k_neighbors=min(SMOTE_NEIGHBOURS, size - 1), random_state=seed
    )
    # The sampler insists on a second class, though it looks for neighbours within one.
    padded = members[np.append(np.arange(size), 0)]
    made = sampler.fit_resample(padded, np.append(np.ones(size, dtype=int), 0))[0][size + 1 :]
    # Rounding gives each new row the categories of the nearer of its two parents.
    if sparse.issparse(made):
        made = sparse.csr_matrix(made)
        made.data = np.where(made.indices >= width - indicators, made.data.round(), made.data)
        made.eliminate_zeros()
    else:
        made[:, width - indicators :] = made[:, width - indicators :].round()
    return made
