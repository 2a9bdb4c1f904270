"""One estimator on one prepared fold."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from reportgen.models.assignment import Array, Assignment, Kind
from reportgen.models.encoding import Matrix
from reportgen.models.estimators import make_estimator
from reportgen.models.preparation import Prepared
from reportgen.models.quiet import interruptible
from reportgen.models.recipe import Recipe
from reportgen.models.targets import Classes

_ONE_CLASS = "Some fit had training rows of one class only, and so always predicts that class."
_OTHER_NAMES = (
    "This estimator names the classes by their labels, but `fit` is given the two classes as numbers. "
    "Make sure that it does not look for a label's text in `y`."
)
_SHRINKAGE = 0.01
_SHRUNK = f"A class's covariance was singular, so some fit used reg_param={_SHRINKAGE}."

_METHODS: dict[Kind, str] = {"probabilities": "predict_proba", "decisions": "decision_function"}


class Learner:
    """Hides how an estimator names its classes and scales its target."""

    def __init__(
        self, cls: type, recipe: Recipe, prepared: Prepared, assignment: Assignment, is_own: bool
    ) -> None:
        self.recipe, self.prepared = recipe, prepared
        dataset = prepared.dataset
        self.classes = None if not dataset.task.has_classes else Classes.of(dataset, prepared.truth, is_own)
        params = self.classes.restated(recipe) if self.classes else recipe.params
        self.estimator = make_estimator(cls, params, assignment.seed, assignment.reseeded)
        self.is_constant = self.classes is not None and len(self.classes.codes) == 1
        self.notes = [*prepared.notes, _ONE_CLASS] if self.is_constant else [*prepared.notes]
        self.centre, self.spread = 0.0, 1.0
        if recipe.scales_target and not self.classes:
            self.centre, self.spread = prepared.truth.mean(), prepared.truth.std() or 1.0

    @property
    def kind(self) -> Kind:
        if self.classes is None:
            return "values"
        # Decision values are the better start for a calibrator, as they are not squeezed against 0 and 1.
        kinds = list(_METHODS) if self.recipe.calibrate == "none" else reversed(_METHODS)
        return next((kind for kind in kinds if hasattr(self.estimator, _METHODS[kind])), "labels")

    def target(self, truth: Array) -> Array:
        return self.classes.named(truth) if self.classes else (truth - self.centre) / self.spread

    def fit(self) -> None:
        if self.is_constant:
            return
        prepared = self.prepared
        weights = {} if prepared.weights is None else {"sample_weight": prepared.weights.copy()}
        matrix, target = self._lent(prepared.matrix), self.target(prepared.truth)
        try:
            with interruptible():
                self.estimator.fit(matrix, target, **weights)
        except np.linalg.LinAlgError:
            # One category that a class lacks is enough to cause this.
            if self.recipe.type != "qda" or self.recipe.params.keys() & {"reg_param", "shrinkage", "solver"}:
                raise
            self.estimator.set_params(reg_param=_SHRINKAGE).fit(matrix, target)
            self.notes.append(_SHRUNK)

    def respond(self, matrix: Matrix) -> Array:
        rows, kind = matrix.shape[0], self.kind
        if self.classes and self.is_constant:
            certain = np.ones((rows, 1))
            return (
                np.repeat(self.classes.codes, rows)
                if kind == "labels"
                else self.classes.arranged(certain, kind)
            )
        raw = np.asarray(getattr(self.estimator, _METHODS.get(kind, "predict"))(self._lent(matrix)))
        if raw.shape[:1] != (rows,) or (kind not in _METHODS and raw.size != rows):
            raise ValueError(f"the estimator gave an answer of shape {raw.shape} for {rows} rows")
        return self.translated(raw)

    def translated(self, raw: Array) -> Array:
        """What the estimator's own method returned, in the dataset's terms."""
        if self.classes is None:
            answers = raw.astype(np.float64).ravel() * self.spread + self.centre
        elif self.kind == "labels":
            self._note_other_names(self.classes, raw)
            answers = self.classes.coded(raw.ravel())
        else:
            columns = getattr(self.estimator, "classes_", None)
            self._note_other_names(self.classes, np.asarray(columns))
            answers = self.classes.arranged(raw, self.kind, columns)
        if not np.isfinite(answers).all():
            raise ValueError("the estimator predicted values that are missing or infinite")
        return np.asarray(answers)

    def _note_other_names(self, classes: Classes, names: Array) -> None:
        """An estimator that looks for a label's text in a `y` of 0 and 1 learns nothing, without an error."""
        is_text = names.size > 0 and isinstance(names.flat[0], str)
        if is_text and classes.dataset.task.has_threshold and _OTHER_NAMES not in self.notes:
            self.notes.append(_OTHER_NAMES)

    def _lent(self, matrix: Matrix) -> Matrix:
        """Other fits share the matrix, so an estimator that might write to it gets a copy."""
        is_harmless = self.recipe.type is not None and not {"copy_X", "copy"} & self.recipe.params.keys()
        return matrix if is_harmless else matrix.copy()


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """For estimators that draw from Python's or NumPy's shared generator."""
    legacy: Any = np.random
    states = random.getstate(), legacy.get_state()
    random.seed(seed)
    legacy.seed(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        legacy.set_state(states[1])
