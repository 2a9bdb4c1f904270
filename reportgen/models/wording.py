"""A recipe's steps in a few words each, for the report."""

from __future__ import annotations

from collections.abc import Iterator

from reportgen.data.dataset import Dataset
from reportgen.models.recipe import Recipe
from reportgen.spec.model import PreprocessSpec

_BALANCES = {
    "class_weight": "classes weighted by n / (classes × n_c)",
    "oversample": "rarer classes oversampled by copies",
    "undersample": "commoner classes undersampled",
    "smote": "rarer classes oversampled by SMOTE",
}
_FILLS = {"median": "median", "mean": "mean", "most_frequent": "commonest value"}


def steps_in_words(dataset: Dataset, recipe: Recipe) -> tuple[str, ...]:
    steps = list(
        _preprocessing(dataset, recipe.preprocess, recipe) if recipe.preprocess else ["table passed as read"]
    )
    if recipe.balance != "none":
        steps.append(_BALANCES[recipe.balance])
    if not dataset.task.has_classes and recipe.scales_target:
        steps.append("target standardised while fitting")
    if recipe.calibrate != "none":
        steps.append(f"{recipe.calibrate} calibration on inner folds")
    return tuple(steps)


def loss_in_words(dataset: Dataset, recipe: Recipe) -> str:
    """What a network minimises."""
    if dataset.task.has_classes:
        return "log loss"
    if recipe.params.get("loss") == "poisson":
        return "Poisson loss"
    return "half the squared error" + (" of the standardised target" if recipe.scales_target else "")


def _preprocessing(dataset: Dataset, steps: PreprocessSpec, recipe: Recipe) -> Iterator[str]:
    kinds = set(dataset.kinds.values())
    numbers = [name for name, kind in dataset.kinds.items() if kind in ("numeric", "date")]
    if "date" in kinds:
        yield "dates as elapsed days and cycles"
    if steps.impute != "none" and any(dataset.features[name].hasnans for name in numbers):
        yield f"gaps filled with the {_FILLS[steps.impute]}"
    if numbers and steps.polynomial > 1:
        yield f"polynomial of degree {steps.polynomial}"
    if numbers and steps.scale:
        yield "numbers scaled from 0 to 1" if recipe.needs_counts else "numbers standardised"
    if "categorical" in kinds:
        yield "categories one-hot"
    if "text" in kinds:
        yield "text as TF-IDF"
    if isinstance(steps.pca, float):
        yield f"PCA keeping {steps.pca * 100:g}% of the variance"
    elif steps.pca is not None:
        yield f"PCA to {steps.pca} component{'s' * (steps.pca != 1)}"
