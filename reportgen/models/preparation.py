"""The training rows of one fold, encoded and balanced once for all the fits that use them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from reportgen.data.dataset import Dataset
from reportgen.models.assignment import Array, Assignment, Rows
from reportgen.models.balancing import balanced
from reportgen.models.encoding import Form, Matrix, fit_encoder
from reportgen.models.estimators import takes_sparse
from reportgen.models.quiet import gathered_warnings
from reportgen.models.recipe import Recipe
from reportgen.seeds import derive_seed
from reportgen.spec.model import Balance, PreprocessSpec


@dataclass(frozen=True)
class Preparation:
    steps: PreprocessSpec | None
    form: Form
    balance: Balance

    @classmethod
    def of(cls, recipe: Recipe, estimator: Any) -> Preparation:
        steps = recipe.preprocess
        if steps and recipe.type == "linear_regression" and steps.pca is None and _has_intercept(recipe):
            # Least squares is the same fit at any scale, but the solver loses it on badly scaled columns.
            steps = steps.model_copy(update={"scale": True})
        return cls(steps, _form(recipe, estimator), recipe.balance)


def _has_intercept(recipe: Recipe) -> bool:
    return bool(recipe.params.get("fit_intercept", True))


def _form(recipe: Recipe, estimator: Any) -> Form:
    if recipe.needs_counts:
        return "counts"
    if recipe.type == "qda":
        return "full_rank"
    wants_share_of_variance = recipe.preprocess is not None and isinstance(recipe.preprocess.pca, float)
    return "any" if takes_sparse(estimator) and not wants_share_of_variance else "dense"


@dataclass(eq=False)
class Prepared:
    dataset: Dataset
    matrix: Matrix
    truth: Array
    weights: Array | None
    encode: Callable[[pd.DataFrame], Matrix]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    _encoded: dict[bytes, Matrix] = field(default_factory=dict)

    def rows(self, rows: Rows) -> Matrix:
        key = rows.tobytes()
        if key not in self._encoded:
            self._encoded[key] = self.encode(self.dataset.features.take(rows))
        return self._encoded[key]

    @property
    def size(self) -> int:
        """Roughly, in bytes, with the rows that it will be asked for."""
        return 12 * int(self.matrix.size) + 20_000


def prepare(dataset: Dataset, assignment: Assignment, preparation: Preparation) -> Prepared:
    with gathered_warnings() as warnings:
        prepared = _prepare(dataset, assignment, preparation)
    prepared.warnings = tuple(warnings)
    return prepared


def _prepare(dataset: Dataset, assignment: Assignment, preparation: Preparation) -> Prepared:
    rows, steps = _with_weight(dataset, assignment.train), preparation.steps
    table, truth = dataset.features.take(rows), dataset.truth[rows]
    weights = None if dataset.weights is None else dataset.weights[rows]
    balance, seed = preparation.balance, derive_seed(assignment.seed, "balance")
    if steps is None:
        table, truth, weights = balanced(balance, table, truth, weights, 0, seed)
        return Prepared(dataset, _renumbered(table), truth, weights, _renumbered)
    encoder = fit_encoder(dataset, table, steps, preparation.form)
    encoded, notes = encoder(table), tuple(encoder.notes)
    matrix, truth, weights = balanced(balance, encoded, truth, weights, encoder.indicators, seed)
    if steps.pca is None:
        return Prepared(dataset, matrix, truth, weights, encoder, notes)
    from sklearn.decomposition import PCA

    project = PCA(steps.pca, random_state=0).fit(encoded).transform
    return Prepared(dataset, project(matrix), truth, weights, lambda rows: project(encoder(rows)), notes)


def _with_weight(dataset: Dataset, rows: Rows) -> Rows:
    """A row of weight 0 is as good as absent, and a class of such rows breaks some estimators."""
    if dataset.weights is None:
        return rows
    if not dataset.weights[rows].any():
        raise ValueError("every training row has weight 0")
    return rows[dataset.weights[rows] > 0]


def _renumbered(table: pd.DataFrame) -> pd.DataFrame:
    """The target comes as an array, so pandas would misalign it with any other index."""
    return table.reset_index(drop=True)
