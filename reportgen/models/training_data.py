"""The training rows of one fold, preprocessed and balanced once for all the fits that use them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from reportgen.data.dataset import Dataset
from reportgen.metrics.arrays import Array
from reportgen.models.balancing import balanced
from reportgen.models.catalogue import InputForm
from reportgen.models.config import ModelConfig
from reportgen.models.estimators import takes_sparse
from reportgen.models.fits import Partition, Rows
from reportgen.models.isolation import gathered_warnings
from reportgen.models.preprocessing import Matrix, make_encoder, method
from reportgen.seeds import derive_seed
from reportgen.spec.model import Balance, PreprocessSpec


@dataclass(frozen=True)
class Preprocessing:
    """Models for which this is equal share their training data."""

    steps: PreprocessSpec | None
    form: InputForm
    balance: Balance

    @classmethod
    def of(cls, config: ModelConfig, estimator: Any) -> Preprocessing:
        steps, traits = config.preprocess, config.traits
        if (
            steps
            and traits.is_least_squares
            and steps.pca is None
            and config.params.get("fit_intercept", True)
        ):
            # Least squares is the same fit at any scale, but the solver loses it on badly scaled columns.
            steps = steps.model_copy(update={"scale": True})
        wants_share_of_variance = steps is not None and isinstance(steps.pca, float)
        form: InputForm = "any" if takes_sparse(estimator) and not wants_share_of_variance else "dense"
        return cls(steps, traits.input_form or form, config.balance)


@dataclass(eq=False)
class TrainingData:
    dataset: Dataset
    rows: Rows
    """Before balancing."""
    preprocessor: Pipeline
    """Fitted; from a table of the features to the estimator's input."""
    matrix: Matrix
    truth: Array
    weights: Array | None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    _encoded: dict[bytes, Matrix] = field(default_factory=dict)

    def transform(self, table: pd.DataFrame) -> Matrix:
        return _row_major(self.preprocessor.transform(table))

    def encoded(self, rows: Rows) -> Matrix:
        key = rows.tobytes()
        if key not in self._encoded:
            self._encoded[key] = self.transform(self.dataset.features.take(rows))
        return self._encoded[key]

    @property
    def size(self) -> int:
        """Roughly, in bytes, with the rows that it will be asked to encode."""
        return 12 * int(self.matrix.size) + 20_000


def prepare(dataset: Dataset, partition: Partition, preprocessing: Preprocessing) -> TrainingData:
    with gathered_warnings() as warnings:
        data = _prepare(dataset, partition, preprocessing)
    data.warnings = tuple(warnings)
    return data


def _prepare(dataset: Dataset, partition: Partition, preprocessing: Preprocessing) -> TrainingData:
    rows, steps = weighted_rows(dataset, partition.train), preprocessing.steps
    table, truth = dataset.features.take(rows), dataset.truth[rows]
    weights = None if dataset.weights is None else dataset.weights[rows]
    balance, seed = preprocessing.balance, derive_seed(partition.seed, "balance")
    if steps is None:
        # The target comes as an array, so pandas would misalign it with any other index.
        renumber = Pipeline([("renumber", method("reset_index", drop=True))])
        table, truth, weights = balanced(balance, table, truth, weights, 0, seed)
        return TrainingData(dataset, rows, renumber, renumber.fit_transform(table), truth, weights)
    encoder = make_encoder(table, dataset.kinds, steps, preprocessing.form)
    parts = [("encode", encoder.transformer)]
    encoded = encoder.transformer.fit_transform(table)
    if "text" in dataset.kinds.values():
        # TF-IDF rounds differently while it is fitted, which would break ties between equal texts.
        encoded = encoder.transformer.transform(table)
    encoded = _row_major(encoded)
    matrix, truth, weights = balanced(balance, encoded, truth, weights, encoder.indicators, seed)
    if steps.pca is not None:
        from sklearn.decomposition import PCA

        parts.append(("pca", PCA(steps.pca, random_state=0).fit(encoded)))
        matrix = parts[-1][1].transform(matrix)
    return TrainingData(dataset, rows, Pipeline(parts), matrix, truth, weights, encoder.notes)


def weighted_rows(dataset: Dataset, rows: Rows) -> Rows:
    """Without those of weight 0: they count for nothing, and a class of them breaks some estimators."""
    if dataset.weights is None:
        return rows
    if not dataset.weights[rows].any():
        raise ValueError("every training row has weight 0")
    return rows[dataset.weights[rows] > 0]


def _row_major(matrix: Matrix) -> Matrix:
    """Most estimators would otherwise each make this copy."""
    return np.ascontiguousarray(matrix) if isinstance(matrix, np.ndarray) else matrix
