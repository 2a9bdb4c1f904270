"""One estimator on one fold's training data."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import LinAlgWarning
from sklearn.pipeline import Pipeline

from reportgen.data.dataset import Dataset
from reportgen.metrics.arrays import Array
from reportgen.models import assembly
from reportgen.models.balancing import class_weighted
from reportgen.models.by_column import by_position
from reportgen.models.classes import METHODS, ClassCoding
from reportgen.models.config import ModelConfig
from reportgen.models.early_stopping import Part, fit_with_stopping
from reportgen.models.estimators import WEIGHTS, detects_outliers, weight_argument
from reportgen.models.fits import Partition, Rows
from reportgen.models.instantiation import Maker, make_estimator
from reportgen.models.isolation import interruptible
from reportgen.models.preprocessing import Matrix
from reportgen.models.target import fit_target_transformer
from reportgen.models.training_data import TrainingData
from reportgen.models.traits import COPY_SWITCHES, Traits
from reportgen.tasks import Response

_ONE_CLASS = "Some fit had training rows of one class only, and so always predicts that class."
_OTHER_NAMES = (
    "This estimator names the classes by their labels, but `fit` is given the two classes as numbers. "
    "Make sure that it does not look for a label's text in `y`."
)
_OUTLIERS = (
    'This is an outlier detector, and its outliers stand for the class "{label}": the lower its decision '
    "function, the more that class is favoured."
)
_LIMIT_REACHED = (
    "Some fit reached its most rounds before early stopping ended it, so more rounds may do better."
)


class Learner:
    """Responds in the dataset's terms, however the estimator names its classes or scales its target."""

    def __init__(
        self,
        maker: Maker,
        config: ModelConfig,
        data: TrainingData,
        rows: Partition,
        reseeded: bool,
        is_own: bool,
    ) -> None:
        self.config, self.data, self._stopping = config, data, rows.stopping
        self.best_round: int | None = None
        self.coding = (
            ClassCoding.of(data.dataset, data.truth, is_own) if data.dataset.task.has_classes else None
        )
        self.estimator = make_estimator(maker, config.params, rows.seed, reseeded, self._translate)
        self.notes = [*data.notes]
        if self.coding and detects_outliers(self.estimator):
            self.coding = ClassCoding.for_outliers(data.dataset, data.dataset.truth[data.rows])
            self.notes.append(_OUTLIERS.format(label=self.coding.labels[self.coding.codes[0]]))
        self.is_constant = self.coding is not None and len(self.coding.codes) == 1
        if self.is_constant:
            self.notes.append(_ONE_CLASS)
        scales_target = config.scales_target and not self.coding
        self._target_transformer = fit_target_transformer(config.target_transform, scales_target, data.truth)
        self._calibrated: Any = None
        self.response = self._response()

    def _translate(self, traits: Traits, settings: Mapping[str, Any], is_whole: bool) -> dict[str, Any]:
        """The settings that refer to classes or columns, in the terms of this fit."""
        changed = self.coding.encode_params(traits, settings) if self.coding else {}
        if is_whole and (layout := self.data.layout):
            given = (name for name in traits.by_column if settings.get(name) is not None)
            changed |= {name: by_position(traits.by_column[name], settings[name], layout) for name in given}
        for name, rule in traits.by_column.items() if self.data.renamed else ():
            if rule.kind == "types" and isinstance(columns := settings.get(name), list | tuple):
                changed[name] = [self.data.renamed.get(column, column) for column in columns]
        return changed

    def _response(self) -> Response:
        if self.coding is None:
            return "values"
        # Decision values are the better start for a calibrator, as they are not squeezed against 0 and 1.
        preferred = list(METHODS) if self.config.calibrate == "none" else list(METHODS)[::-1]
        return next((each for each in preferred if hasattr(self.estimator, METHODS[each])), "labels")

    def encode(self, truth: Array) -> Array:
        """The target as the estimator is given it."""
        if self._target_transformer:
            return np.asarray(self._target_transformer.transform(truth[:, None]).ravel())
        return self.coding.encode(truth) if self.coding else truth.copy()

    def fit(self) -> None:
        if self.is_constant:
            return
        data, traits = self.data, self.config.traits
        matrix, target = self._private(data.matrix), self.encode(data.truth)
        if self._stopping and (patience := self.config.early_stopping):
            train, watched = Part(matrix, target, data.weights), self._watched(self._stopping.held_out)
            self.best_round, last = fit_with_stopping(self.estimator, train, watched, patience)
            if last < self.best_round + patience:
                self.notes.append(_LIMIT_REACHED)
            return
        weights = (
            {} if data.weights is None else {weight_argument(self.estimator) or WEIGHTS: data.weights.copy()}
        )
        try:
            with interruptible(), warnings.catch_warnings():
                if traits.if_singular:  # before 1.8, scikit-learn only warns, and then divides by 0
                    warnings.simplefilter("error", LinAlgWarning)
                self.estimator.fit(matrix, target, **weights)
        except (np.linalg.LinAlgError, LinAlgWarning):
            if not traits.if_singular or self.config.params.keys() & traits.regularisers:
                raise
            self.estimator.set_params(**traits.if_singular).fit(matrix, target)
            settings = ", ".join(f"{name}={value}" for name, value in traits.if_singular.items())
            self.notes.append(f"A class's covariance was singular, so some fit used {settings}.")

    def _watched(self, rows: Rows) -> Part:
        dataset = self.data.dataset
        is_kept = np.isin(dataset.truth[rows], self.coding.codes) if self.coding else np.ones(len(rows), bool)
        rows = rows[is_kept if dataset.weights is None else is_kept & (dataset.weights[rows] > 0)]
        if not len(rows):
            raise ValueError("none of the rows held back for early stopping has a weight and a known class")
        truth, weights = dataset.truth[rows], None if dataset.weights is None else dataset.weights[rows]
        if self.config.balance != "none":  # or the loss would punish the very shift that was asked for
            weights = class_weighted(truth, weights)
        return Part(self._private(self.data.encoded(rows)), self.encode(truth), weights)

    def calibrate(self, rows: Rows, scores: Array) -> None:
        """Respond with probabilities from now on. `scores` are from fits that did not train on `rows`."""
        self.response, dataset = "probabilities", self.data.dataset
        if self.coding is None or self.is_constant:
            return
        trained = self.coding.trained
        weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
        if scores.ndim == 2:
            scores = scores[:, trained[1] if len(trained) == 2 else trained]
        # A class that is not among the trained ones has only rows of weight 0.
        places = (dataset.truth[rows, None] == trained).argmax(axis=1)
        classifier = assembly.as_classifier(self.estimator, self.coding)
        self._calibrated = assembly.calibrated(classifier, self.config.calibrate, scores, places, weights)

    def respond(self, matrix: Matrix) -> Array:
        """The response for preprocessed rows, laid out as in `FitResult`."""
        rows = matrix.shape[0]
        if self.coding and self.is_constant:
            return self.decode(
                np.repeat(self.coding.names, rows) if self.response == "labels" else np.ones((rows, 1))
            )
        model = self.estimator if self._calibrated is None else self._calibrated
        raw = np.asarray(getattr(model, METHODS.get(self.response, "predict"))(self._private(matrix)))
        if raw.shape[:1] != (rows,) or (self.response not in METHODS and raw.size != rows):
            raise ValueError(f"the estimator gave an answer of shape {raw.shape} for {rows} rows")
        return self.decode(raw)

    @property
    def features(self) -> pd.DataFrame:
        return self.data.dataset.features

    @property
    def dataset(self) -> Dataset:
        return self.data.dataset

    def respond_to(self, table: pd.DataFrame) -> Array:
        return self.respond(self.data.transform(table))

    def shuffler(self, table: pd.DataFrame) -> Callable[[list[str], Rows], Array] | None:
        """A quicker `respond_to`, for the table with some of its columns in another order."""
        shuffled = self.data.shuffler(table)
        return shuffled and (lambda columns, order: self.respond(shuffled(columns, order)))

    def decode(self, raw: Array) -> Array:
        """What the estimator's own method returned, in the dataset's terms."""
        if (coding := self.coding) is None:
            decoded = raw.astype(np.float64).ravel()
            if self._target_transformer and np.isfinite(decoded).all():
                decoded = self._target_transformer.inverse_transform(decoded[:, None]).ravel()
        elif self.response == "labels":
            self._note_other_names(raw)
            decoded = coding.decode(raw.ravel())
        else:
            columns = None if self.is_constant else getattr(self.estimator, "classes_", None)
            self._note_other_names(np.asarray(columns))
            if self._calibrated is not None:
                columns = coding.encode(coding.trained)
            decoded = coding.decode_scores(raw, self.response, columns)
            decoded = decoded if coding.positive is None else decoded[:, coding.positive].copy()
        if not np.isfinite(decoded).all():
            raise ValueError("the estimator predicted values that are missing or infinite")
        return np.asarray(decoded)

    def model(self, threshold: float | None = None) -> Pipeline:
        """The fitted model: these same parts as one estimator, from a table to labels or values."""
        if (coding := self.coding) is None:
            last = assembly.as_regressor(self.estimator, self._target_transformer)
        elif self.is_constant:
            last = assembly.constant(coding)
        else:
            classifier = self._calibrated or assembly.as_classifier(self.estimator, coding)
            last = assembly.labelled(classifier, coding, self.response, threshold)
        return Pipeline([("preprocess", self.data.preprocessor), ("model", last)])

    def _note_other_names(self, names: Array) -> None:
        """An estimator that looks for a label's text in a `y` of 0 and 1 learns nothing, without an error."""
        is_text = names.size > 0 and isinstance(names.flat[0], str)
        if is_text and self.data.dataset.task.has_threshold and _OTHER_NAMES not in self.notes:
            self.notes.append(_OTHER_NAMES)

    def _private(self, matrix: Matrix) -> Matrix:
        """Other fits share the matrix, so an estimator that might write to it gets a copy."""
        is_harmless = self.config.type is not None and not COPY_SWITCHES & self.config.params.keys()
        return matrix if is_harmless else matrix.copy()
