"""The target as an estimator sees it, and the estimator's answers in the dataset's terms."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.errors import listing
from reportgen.models.assignment import Array, Kind
from reportgen.models.recipe import Recipe

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Classes:
    """The classes that have training rows, in the order of the names that the estimator is given."""

    dataset: Dataset
    codes: Array
    names: Array

    @classmethod
    def of(cls, dataset: Dataset, truth: Array, by_label: bool) -> Classes:
        """Libraries get 0, 1, 2…, which some insist on. With `by_label` the labels themselves are given."""
        codes = np.flatnonzero(np.bincount(truth))
        if by_label and all(map(_WHOLE_NUMBER.fullmatch, dataset.labels)):
            names = np.array([int(dataset.labels[code]) for code in codes])
        elif dataset.task.has_threshold:
            names = (codes == dataset.positive).astype(np.int64)
        else:
            names = np.array(dataset.labels)[codes] if by_label else np.arange(len(codes))
        order = np.argsort(names)
        return cls(dataset, codes[order], names[order])

    def named(self, truth: Array) -> Array:
        places = np.zeros(len(self.dataset.labels), dtype=np.intp)
        places[self.codes] = np.arange(len(self.codes))
        return np.asarray(self.names[places[truth]])

    def restated(self, recipe: Recipe) -> dict[str, Any]:
        """The parameters, with those that speak of classes put in the estimator's names and order."""
        params, given = dict(recipe.params), dict(zip(self.codes.tolist(), self.names.tolist(), strict=True))
        if isinstance(weights := params.get("class_weight"), Mapping):
            by_code = {code_of_label(self.dataset.labels, label): weight for label, weight in weights.items()}
            params["class_weight"] = {
                given[code]: weight for code, weight in by_code.items() if code in given
            }
        for name in ("priors", "class_prior") if recipe.estimator.startswith("sklearn.") else ():
            if isinstance(priors := params.get(name), list) and len(priors) == len(self.dataset.labels):
                params[name] = [priors[code] for code in given]
        if recipe.estimator == "sklearn.dummy.DummyClassifier" and params.get("constant") is not None:
            params["constant"] = given.get(code_of_label(self.dataset.labels, params["constant"]))
        return params

    def coded(self, names: Array) -> Array:
        distinct, places = np.unique(names, return_inverse=True)
        given = dict(zip(self.names.tolist(), self.codes.tolist(), strict=True))
        codes = [
            given[name] if name in given else code_of_label(self.dataset.labels, name)
            for name in distinct.tolist()
        ]
        return np.asarray(np.array(codes, dtype=np.intp)[places])

    def arranged(self, scores: Array, kind: Kind, columns: Array | None = None) -> Array:
        """The positive class's score, or a column for each label. `columns` are the estimator's classes."""
        codes = self.codes if columns is None else self.coded(np.asarray(columns))
        scores = np.asarray(scores, dtype=np.float64)
        if len(codes) == 2 and scores.size == len(scores):
            second = scores.ravel()
            scores = np.column_stack([1 - second if kind == "probabilities" else -second, second])
        if scores.ndim != 2 or scores.shape[1] != len(codes):
            raise ValueError(f"the estimator's scores have shape {scores.shape}, for {len(codes)} classes")
        if kind == "probabilities":
            if scores.min(initial=0) < -_ROUNDING or scores.max(initial=1) > 1 + _ROUNDING:
                raise ValueError("predict_proba gave values outside 0 to 1")
            scores = scores.clip(0, 1)
        if not np.array_equal(codes, np.arange(len(self.dataset.labels))):
            # A class without training rows can never be the highest.
            floor = (
                np.zeros(len(scores)) if kind == "probabilities" else np.minimum(scores.min(axis=1), 0) - 1
            )
            spread = np.repeat(floor[:, None], len(self.dataset.labels), axis=1)
            spread[:, codes] = scores
            scores = spread
        return scores[:, self.dataset.positive].copy() if self.dataset.task.has_threshold else scores


def code_of_label(labels: Sequence[str], label: object) -> int:
    """Matches as text: exactly, or else ignoring case."""
    text = f"{label:.15g}" if isinstance(label, float) else str(label)
    if text in labels:
        return labels.index(text)
    for code, known in enumerate(labels):
        if known.casefold() == text.casefold():
            return code
    raise ValueError(f'"{text}" is not one of the classes, {listing(labels)}')
