"""Fits a model's `steps`: the transformers between its preprocessing and its estimator."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import methodcaller
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import FunctionTransformer

from reportgen.metrics.arrays import Array
from reportgen.models.estimators import WEIGHTS, has_methods, signature, takes_sparse
from reportgen.models.preprocessing import Matrix

MOST_DENSIFIED_CELLS = 500_000_000


def fit_steps(
    steps: Sequence[tuple[str, Any]], matrix: Matrix, y: Array, weights: Array | None, ends_dense: bool
) -> tuple[list[tuple[str, Any]], Matrix]:
    """The fitted parts, named for a Pipeline, and the training rows as they come out of them."""
    fitted: list[tuple[str, Any]] = []
    needs_dense = [*(not takes_sparse(step) for _, step in steps[1:]), ends_dense]
    for (name, step), is_dense_next in zip(steps, needs_dense, strict=True):
        matrix = _fit_transform(step, matrix, y, weights)
        fitted.append((f"step_{name}", step))
        if not hasattr(matrix, "shape"):
            matrix = np.asarray(matrix)
            fitted.append((f"array_{name}", FunctionTransformer(np.asarray)))
        if matrix.shape[:1] != (len(y),):
            raise ValueError(f'the step "{name}" gave an answer of shape {matrix.shape} for {len(y)} rows')
        if is_dense_next and sparse.issparse(matrix):
            if math.prod(matrix.shape) > MOST_DENSIFIED_CELLS:
                raise ValueError(
                    f'the step "{name}" leaves {matrix.shape[1]:,} sparse columns, too many for what follows '
                    "it, which needs dense input; keep fewer"
                )
            matrix = matrix.toarray()
            fitted.append((f"dense_{name}", FunctionTransformer(methodcaller("toarray"))))
    # A Pipeline asks its last part whether it is fitted, which a user's own class may not be able to say.
    return [*fitted, ("end", FunctionTransformer())], matrix


def _fit_transform(step: Any, matrix: Matrix, y: Array, weights: Array | None) -> Matrix:
    names, is_open = signature(step.fit)
    # Copies, as the step may write to what it is given.
    arguments = [matrix.copy(), y.copy()] if is_open or len(set(names) - {WEIGHTS}) > 1 else [matrix.copy()]
    weighted = {WEIGHTS: weights.copy()} if weights is not None and WEIGHTS in names else {}
    own_names, own_is_open = (
        signature(step.fit_transform) if has_methods(step, "fit_transform") else ([], False)
    )
    # `fit_transform` can differ from the two calls: TargetEncoder's keeps each row's target from itself.
    if own_names and (own_is_open or weighted.keys() <= set(own_names)):
        return step.fit_transform(*arguments, **weighted)
    step.fit(*arguments, **weighted)
    return step.transform(matrix.copy())
