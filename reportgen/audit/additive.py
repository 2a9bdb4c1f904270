"""A ridge regression on binned features: the audit's own measure of what the features say of the target."""

from collections.abc import Mapping

import numpy as np

from reportgen.audit.columns import EncodedColumn
from reportgen.metrics.arrays import Array

FOLDS = 5
ROWS_A_BIN = 40
_MAX_TERMS = 24
_MAX_BINS = 8
_MAX_CLASSES = 20
_RIDGE = 5.0


def responses_of(truth: EncodedColumn) -> Array:
    """The target's ranks, or an indicator of each common class, centred."""
    common = np.argsort(-np.bincount(truth.levels), kind="stable")[: min(_MAX_CLASSES, truth.n_levels)]
    table = (
        truth.ranks[:, None]
        if truth.is_ordered
        else truth.levels[:, None] == common[: 1 if len(common) == 2 else None]
    )
    return np.asarray(table - table.mean(axis=0))


def bins_of(column: EncodedColumn) -> Array:
    """Ranges with equally many rows, or the commonest categories. Missing values have their own."""
    count = min(max(len(column.values) // ROWS_A_BIN, 3), _MAX_BINS)
    if column.is_ordered and column.n_levels > count:
        return np.where(column.is_missing, count, (column.ranks - 0.5) * count // len(column.values)).astype(
            np.intp
        )
    places = np.argsort(-np.bincount(column.levels), kind="stable").argsort()
    return np.asarray(np.minimum(places, 2 * count)[column.levels])


def strongest(bins: Mapping[str, Array], responses: Array) -> list[str]:
    """The columns that explain the most on their own."""
    return sorted(bins, key=lambda name: -round(_explained_alone(bins[name], responses), 9))[:_MAX_TERMS]


def _explained_alone(bins: Array, responses: Array) -> float:
    sizes = np.maximum(np.bincount(bins), 1)
    return float(sum((np.bincount(bins, response) ** 2 / sizes).sum() for response in responses.T))


def held_out_errors(terms: list[Array], responses: Array, folds: Array) -> Array:
    """Each row's squared error under a ridge regression on the bins: with all terms, then without each."""
    design = np.hstack([np.eye(term.max() + 1)[term] for term in terms])
    owners = np.repeat(np.arange(len(terms)), [term.max() + 1 for term in terms])
    gram, moments = design.T @ design + _RIDGE * np.eye(len(owners)), design.T @ responses
    errors = np.empty((len(terms) + 1, len(design)))
    for fold in range(FOLDS):
        held, truth = design[folds == fold], responses[folds == fold]
        inverse = np.linalg.inv(gram - held.T @ held)
        weights = inverse @ (moments - held.T @ truth)
        fits = [weights]
        for term in range(len(terms)):  # taking a block out of a solved system needs no new solution
            own = owners == term
            fits.append(weights - inverse[:, own] @ np.linalg.solve(inverse[np.ix_(own, own)], weights[own]))
        errors[:, folds == fold] = np.square(held @ np.array(fits) - truth).sum(axis=2)
    return errors
