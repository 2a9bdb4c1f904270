"""Makes an estimator from its class, and finds out what it can do."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from typing import Any

from reportgen.models.catalogue import CLASSIFICATION, REGRESSION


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
    settings = {name: _whole_if_need_be(cls, name, deepcopy(value)) for name, value in params.items()}
    if "random_state" in names and (reseeded or settings.get("random_state") is None):
        settings["random_state"] = seed
    if "n_jobs" in names:
        # To scikit-learn None is one thread, and some of its classes warn of any other value.
        settings["n_jobs"] = None if _is_scikit_learns(cls.fit) else 1
    if settings.get("decision_function_shape") == "ovo":
        # The fit is the same, but its scores would be for pairs of classes, and of three there are three.
        settings["decision_function_shape"] = "ovr"
    return cls(**settings)


def _is_scikit_learns(method: object) -> bool:
    return str(getattr(method, "__module__", "")).startswith("sklearn.")


def rejection(cls: type, name: str, value: Any) -> ValueError | None:
    """Why scikit-learn would refuse this value, for a class that states its constraints."""
    constraints = getattr(cls, "_parameter_constraints", None)
    if not isinstance(constraints, dict) or name not in constraints:
        return None
    from sklearn.utils._param_validation import validate_parameter_constraints

    try:
        validate_parameter_constraints(constraints, {name: _whole_if_need_be(cls, name, value)}, cls.__name__)
    except ValueError as error:
        return error
    return None


def _is_whole(value: object) -> bool:
    return isinstance(value, float) and value.is_integer()


def _whole_if_need_be(cls: type, name: str, value: Any) -> Any:
    """`max_iter: 1e3` is a float in YAML, and so are the values of a logarithmic grid."""
    constraints = getattr(cls, "_parameter_constraints", None)
    if not _is_whole(value) or not isinstance(constraints, dict) or name not in constraints:
        return value
    from sklearn.utils._param_validation import make_constraint

    fits = any(make_constraint(each).is_satisfied_by(value) for each in constraints[name])
    return value if fits else int(value)


def _tags(estimator: Any) -> Any:
    try:
        return estimator.__sklearn_tags__()
    except Exception:
        return None


def tasks_of(estimator: Any) -> frozenset[str]:
    kind = getattr(_tags(estimator), "estimator_type", None) or getattr(estimator, "_estimator_type", None)
    if kind == "regressor":
        return frozenset({REGRESSION})
    if kind == "classifier" or hasattr(estimator, "predict_proba"):
        return frozenset({CLASSIFICATION})
    return frozenset({CLASSIFICATION, REGRESSION})


def takes_sparse(estimator: Any) -> bool:
    tags = _tags(estimator)
    return bool(tags and tags.input_tags.sparse)


def takes_weights(estimator: Any) -> bool:
    names, is_open = _signature(estimator.fit)
    return is_open or "sample_weight" in names


def gives_scores(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
