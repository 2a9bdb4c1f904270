"""Rules for datasets and their splits."""

from reportgen.spec.model import DatasetSpec, ReadingSpec, SplitSpec
from reportgen.spec.rules.fault import Fault, Faults, changed, without_effect
from reportgen.spec.tree import KeyPath

_STRATEGIES_OF = {
    "test": ("holdout", "time"),
    "validation": ("holdout", "time"),
    "folds": ("kfold", "time"),
    "repeats": ("holdout", "kfold"),
    "test_from": ("time",),
    "gap": ("time",),
    "column": ("predefined",),
}


def dataset_faults(dataset: DatasetSpec, path: KeyPath) -> Faults:
    if (dataset.path is None) == (dataset.builtin is None):
        hint = "remove one" if dataset.path else "add `path: FILE`, or a built-in one such as `builtin: iris`"
        yield Fault(path, "a dataset needs either `path` or `builtin`", hint)
    elif dataset.builtin:
        yield from without_effect(dataset, path, ReadingSpec.model_fields, "for a built-in dataset")
    elif dataset.target is None:
        yield Fault(path, 'the key "target" is missing', "add `target: COLUMN`, the column to predict")
    if dataset.task == "regression":
        yield from without_effect(dataset, path, ("positive", "labels"), "for regression")
    for first, second in (("features", "drop"), ("categorical", "text")):
        others = set(getattr(dataset, first) or ())
        for index, column in enumerate(getattr(dataset, second)):
            if column in others:
                yield Fault((*path, second, index), f'"{column}" is also in `{first}`', "remove it from one")
    if dataset.split:
        yield from split_faults(dataset.split, (*path, "split"))


def split_faults(split: SplitSpec, path: KeyPath) -> Faults:
    for key in changed(split, _STRATEGIES_OF):
        if split.strategy not in _STRATEGIES_OF[key]:
            hint = f"remove it, or use strategy {' or '.join(_STRATEGIES_OF[key])}"
            yield from without_effect(split, path, [key], f"with strategy {split.strategy}", hint)
    if split.strategy == "time":
        yield from _time_faults(split, path)
    if split.repeats > 1 and not split.shuffle:
        message = "without shuffling, every repeat would be the same split"
        yield Fault((*path, "repeats"), message, "remove `repeats` or `shuffle: false`")
    test, validation = split.test or 0.2, split.validation or 0
    if (
        split.strategy in _STRATEGIES_OF["test"]
        and not split.test_from
        and max(test, validation) < 1 <= test + validation
    ):
        message = (
            f"fractions of {test:g} for testing and {validation:g} for validation leave no training rows"
        )
        yield Fault((*path, "validation"), message, "make them add up to less than 1")


def _time_faults(split: SplitSpec, path: KeyPath) -> Faults:
    if split.test_from is not None:
        yield from without_effect(split, path, ["test"], "beside `test_from`", "remove one of the two")
    for key in ("shuffle", "stratify"):
        if key in split.model_fields_set and getattr(split, key):
            yield Fault(
                (*path, key), f"a split by time keeps the rows in order, so it cannot {key}", "remove it"
            )
