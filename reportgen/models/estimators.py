"""Makes an estimator from its class, and finds out what it can do."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from typing import Any

from reportgen.models.catalogue import REPLACED_SETTINGS, VALIDATING_LIBRARIES
from reportgen.tasks import Family


def is_estimator_class(found: object) -> bool:
    return inspect.isclass(found) and all(callable(getattr(found, name, None)) for name in ("fit", "predict"))


@lru_cache(maxsize=64)
def parameter_names(cls: type) -> tuple[tuple[str, ...], bool]:
    """The names that a class takes, and whether it takes any other too."""
    chain = [_signature(vars(each)["__init__"]) for each in cls.__mro__[:-1] if "__init__" in vars(each)]
    names: list[str] = []
    for own, passes_on in chain:
        names += own
        if not passes_on:
            break
    return tuple(dict.fromkeys(names)), bool(chain) and chain[0][1]


def _signature(method: Any) -> tuple[list[str], bool]:
    try:
        parameters = list(inspect.signature(method).parameters.values())
    except (TypeError, ValueError):
        return [], True
    named = [each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    is_open = any(each.kind is each.VAR_KEYWORD for each in parameters)
    return [each.name for each in named if each.name != "self"], is_open


def make_estimator(cls: Any, params: Mapping[str, Any], seed: int = 0, reseeded: bool = False) -> Any:
    names, _ = parameter_names(cls)
    # An estimator that alters a list it was given must not alter it for the next fit.
    settings = {name: _int_if_required(cls, name, deepcopy(value)) for name, value in params.items()}
    if "random_state" in names and (reseeded or settings.get("random_state") is None):
        settings["random_state"] = seed
    if "n_jobs" in names:
        # To scikit-learn None is one thread, and some of its classes warn of any other value.
        settings["n_jobs"] = None if _is_scikit_learns(cls.fit) else 1
    for (name, value), replacement in REPLACED_SETTINGS.items():
        if settings.get(name) == value:
            settings[name] = replacement
    return cls(**settings)


def _is_scikit_learns(method: object) -> bool:
    return str(getattr(method, "__module__", "")).startswith("sklearn.")


def rejection(cls: type, name: str, value: Any) -> ValueError | None:
    """Why scikit-learn would refuse this value, for its own classes and those derived from them."""
    return _rejection(cls, name, _int_if_required(cls, name, value))


def _rejection(cls: type, name: str, value: Any) -> ValueError | None:
    validating = next(each for each in cls.__mro__ if each is object or _validates(each))
    try:
        with warnings.catch_warnings(action="ignore"):
            validating(**{name: value}).fit(None, None)
    except Exception as error:  # every other error is about the missing data
        if isinstance(error, ValueError) and str(error).startswith(f"The '{name}' parameter"):
            return error
    return None


def _validates(cls: type) -> bool:
    return cls.__module__.startswith(VALIDATING_LIBRARIES) and is_estimator_class(cls)


def _int_if_required(cls: type, name: str, value: Any) -> Any:
    """`max_iter: 1e3` is a float in YAML, and so are the values of a logarithmic grid."""
    is_whole = isinstance(value, float) and value.is_integer()
    return int(value) if is_whole and _refuses_float(cls, name, value) else value


@lru_cache(maxsize=1024)
def _refuses_float(cls: type, name: str, value: float) -> bool:
    return _rejection(cls, name, value) is not None


def _tags(estimator: Any) -> Any:
    try:
        return estimator.__sklearn_tags__()
    except Exception:
        return None


def families_of(estimator: Any) -> frozenset[Family]:
    kind = getattr(_tags(estimator), "estimator_type", None) or getattr(estimator, "_estimator_type", None)
    if kind == "regressor":
        return frozenset({"regression"})
    if kind in ("classifier", "outlier_detector") or hasattr(estimator, "predict_proba"):
        return frozenset({"classification"})
    return frozenset({"classification", "regression"})


def detects_outliers(estimator: Any) -> bool:
    """By scikit-learn's convention, in which an outlier is -1 and scores lower. PyOD's is the reverse."""
    from sklearn.base import OutlierMixin
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, Pipeline):
        return detects_outliers(estimator.steps[-1][1])
    return isinstance(estimator, OutlierMixin)


def takes_sparse(estimator: Any) -> bool:
    tags = _tags(estimator)
    return bool(tags and tags.input_tags.sparse)


def takes_weights(estimator: Any) -> bool:
    names, is_open = _signature(estimator.fit)
    return is_open or "sample_weight" in names


def gives_scores(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
