"""Opens a model that was saved elsewhere, and asks it for predictions."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reportgen.metrics.arrays import Array
from reportgen.models.classes import METHODS
from reportgen.models.estimators import detects_outliers, families_of
from reportgen.tasks import Family, Response

# Where scikit-learn, a LightGBM booster, CatBoost and an XGBoost booster keep their columns.
_COLUMN_ATTRIBUTES = ("feature_names_in_", "feature_name", "feature_names_", "feature_names")
_MADE_UP_NAME = re.compile(r"(Column_|f)?(\d+)")


@dataclass(frozen=True, eq=False)
class RawOutput:
    """What a saved model returned, in its own terms."""

    predicted: Array | None = None
    scores: Array | None = None
    response: Response | None = None
    """What the scores are; None where only their values can tell."""
    classes: Array | None = None
    """Those of the scores' columns."""


class SavedModel(ABC):
    title: str
    columns: tuple[str, ...] | None = None
    """None where the model does not name them."""
    width: int | None = None
    classes: tuple[str, ...] = ()
    families: frozenset[Family] = frozenset({"classification", "regression"})
    is_outlier_detector = False
    libraries: frozenset[str] = frozenset()
    """The modules that it runs on."""

    @abstractmethod
    def run(self, table: pd.DataFrame) -> RawOutput: ...

    def known_categories(self) -> dict[str, list[str]]:
        """By column, the spellings that the model's encoder has learnt."""
        return {}

    def own_thresholds(self) -> list[float]:
        return []


class PythonModel(SavedModel):
    """Any object with `predict`, `predict_proba` or `decision_function`, or a function of the table."""

    def __init__(self, model: Any) -> None:
        if not any(hasattr(model, name) for name in ("predict", *METHODS.values(), "__call__")):
            raise TypeError(f"it holds a {type(model).__name__}, which has no `predict`")
        self.model = model
        parts = (*_parts(model, into=0), *_parts(model, into=-1))
        self.libraries = frozenset(type(part).__module__ for part in parts)
        self.title = getattr(model, "__name__", type(model).__name__)
        self.columns, self.width = _columns_of(model), getattr(model, "n_features_in_", None)
        self.classes = tuple(map(str, np.asarray(getattr(model, "classes_", ())).tolist()))
        self.families, self.is_outlier_detector = families_of(model), detects_outliers(model)

    def run(self, table: pd.DataFrame) -> RawOutput:
        from joblib import parallel_config

        model, given = self.model, self._input(table)
        response = next((each for each in METHODS if hasattr(model, METHODS[each])), None)
        predict = getattr(model, "predict", None if response else model)
        with parallel_config("sequential"):  # a forest's threads add up its trees in any order
            scores = np.asarray(getattr(model, METHODS[response])(given.copy())) if response else None
            predicted = np.asarray(predict(given.copy())) if predict else None
        classes = getattr(model, "classes_", None)
        return RawOutput(predicted, scores, response, None if classes is None else np.asarray(classes))

    def _input(self, table: pd.DataFrame) -> Any:
        words = [name for name in table if pd.api.types.is_string_dtype(table[name].dtype)]
        booster = getattr(self.model, "booster_", self.model)
        if getattr(booster, "pandas_categorical", None) or getattr(self.model, "enable_categorical", False):
            return table.astype(dict.fromkeys(words, "category"))
        if self.columns is not None or not hasattr(self.model, "get_params"):
            return table
        # A pipeline that starts with a vectorizer takes the texts themselves.
        return table[words[0]] if words and table.shape[1] == 1 and self.width is None else table.to_numpy()

    def known_categories(self) -> dict[str, list[str]]:
        known = {}
        for part in _parts(self.model, into=0):
            for _, transformer, columns in getattr(part, "transformers_", ()):
                steps = [step for _, step in getattr(transformer, "steps", [("", transformer)])]
                encoder: Any = next((step for step in steps if not hasattr(step, "statistics_")), None)
                if hasattr(encoder, "categories_") and len(encoder.categories_) == np.size(columns):
                    for column, values in zip(np.ravel(columns).tolist(), encoder.categories_, strict=True):
                        known[column] = [value for value in values.tolist() if isinstance(value, str)]
        return known

    def own_thresholds(self) -> list[float]:
        parts = _parts(self.model, into=-1)
        found = (getattr(part, name, None) for part in parts for name in ("best_threshold_", "threshold"))
        return [float(each) for each in found if isinstance(each, float | int)]


def _parts(model: Any, into: int) -> Iterator[Any]:
    """The model and what it wraps, following each pipeline's first or last step."""
    while model is not None:
        yield model
        wrapped = getattr(model, "best_estimator_", getattr(model, "estimator_", None))
        model = model.steps[into][1] if hasattr(model, "steps") else wrapped


def _columns_of(model: Any) -> tuple[str, ...] | None:
    for attribute in _COLUMN_ATTRIBUTES:
        names = getattr(model, attribute, None)
        if (names := names() if callable(names) else names) is not None:
            numbers = [match and int(match[2]) for match in map(_MADE_UP_NAME.fullmatch, map(str, names))]
            is_made_up = numbers == list(range(len(names))) and attribute != "feature_names_in_"
            return None if is_made_up or list(names[:1]) == ["Column_0"] else tuple(map(str, names))
    return None


def _open_pickle(path: Path) -> SavedModel:
    import joblib

    return PythonModel(joblib.load(path))


def _open_skops(path: Path) -> SavedModel:
    from skops import io

    # The spec can run any code already, so there is nothing to gain from distrusting the file.
    return PythonModel(io.load(path, trusted=io.get_untrusted_types(file=path)))


def _open_onnx(path: Path) -> SavedModel:
    from reportgen.models.onnx import OnnxModel

    return OnnxModel(path)


OPENERS: Mapping[str, Callable[[Path], SavedModel]] = {
    ".joblib": _open_pickle,
    ".pkl": _open_pickle,
    ".pickle": _open_pickle,
    ".skops": _open_skops,
    ".onnx": _open_onnx,
}
EXTRAS = {"skops": "skops", "onnxruntime": "onnx"}
"""The extra of reportgen that installs each optional module."""
