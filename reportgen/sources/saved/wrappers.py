"""Unwraps scikit-learn's searches, pipelines, calibrators and ensembles."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

# These give each member the table as they got it. Bagging and forests give theirs an array.
_ENSEMBLES = ("VotingClassifier", "VotingRegressor", "StackingClassifier", "StackingRegressor")
_ENSEMBLES_BY_CLASS = ("OneVsRestClassifier", "OneVsOneClassifier")


def is_a(part: Any, *class_names: str) -> bool:
    """By name, so that no library has to be imported."""
    return any(each.__name__ in class_names for each in type(part).__mro__)


def library_of(part: Any) -> set[str]:
    """The packages of its class and of those that it derives from."""
    return {each.__module__.partition(".")[0] for each in type(part).__mro__}


def steps_of(part: Any) -> list[Any]:
    """The steps of a pipeline that run when it predicts. Anything else is its own only step."""
    if not is_a(part, "Pipeline"):
        return [part]
    steps = (step for _, step in part.steps if step is not None and not isinstance(step, str))
    return [inner for step in steps if not hasattr(step, "fit_resample") for inner in steps_of(step)]


def delegate_of(part: Any) -> Any | None:
    """The one fitted model that takes this wrapper's input and gives its scores."""
    if is_a(part, "FrozenEstimator"):
        return part.estimator
    if is_a(part, "BaseThresholdClassifier", "SelfTrainingClassifier"):
        return getattr(part, "estimator_", part.estimator)
    return getattr(part, "best_estimator_", getattr(part, "regressor_", None))


def members_of(part: Any) -> list[Any]:
    """The fitted parts that get this wrapper's input unchanged."""
    if (delegate := delegate_of(part)) is not None:
        return [delegate]
    if is_a(part, "CalibratedClassifierCV"):
        return [each.estimator for each in getattr(part, "calibrated_classifiers_", ())]
    if is_a(part, "FeatureUnion"):
        return [each for _, each in part.transformer_list if not isinstance(each, str)]
    return list(getattr(part, "estimators_", ())) if is_a(part, *_ENSEMBLES, *_ENSEMBLES_BY_CLASS) else []


def readers(model: Any) -> list[Any]:
    """The innermost parts that get the model's input."""
    first = next(iter(steps_of(model)), model)
    return [reader for member in members_of(first) for reader in readers(member)] or [first]


def answering(model: Any) -> Iterator[Any]:
    """The model, then each part whose scores it passes on."""
    while model is not None:
        yield model
        model = model.steps[-1][1] if is_a(model, "Pipeline") else delegate_of(model)


def every_part(model: Any) -> Iterator[Any]:
    for step in steps_of(model):
        yield step
        branches = (each for _, each, _ in getattr(step, "transformers_", ()))
        for inner in (*members_of(step), *branches):
            yield from every_part(inner)


def branches_of(transformer: Any) -> Iterator[tuple[Any, list[int]]]:
    """Each part of a ColumnTransformer that is not dropped, with the positions of its columns."""
    for name, part, _ in transformer.transformers_:
        if not (isinstance(part, str) and part == "drop"):
            yield part, [int(at) for at in transformer._transformer_to_input_indices.get(name, ())]
