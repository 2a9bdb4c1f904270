"""The folds that tuning uses inside one outer fold's training rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from reportgen.errors import InputError, Problem
from reportgen.splits.by_time import rolling_folds
from reportgen.splits.resampling import count_units, draw_folds, units_by_class
from reportgen.splits.split import Fold, Rows, Split

if TYPE_CHECKING:
    from reportgen.data.dataset import Dataset


def inner_folds(dataset: Dataset, split: Split, rows: Rows, folds: int, seed: int) -> tuple[Fold, ...]:
    """At most `folds` folds of `rows`, made the way the outer split was. `test` holds the held-out rows."""
    if _follows_time(dataset, split) and dataset.times is not None:
        inner = rolling_folds(dataset.times, rows, folds, split.gap)
        if len(inner) >= 2:
            return inner
        if split.strategy == "time":
            raise _too_few(dataset, f'{split.gap + 3:,} distinct values of "{dataset.times.column}"')
    count = min(folds, count_units(dataset, rows))
    if count < 2:
        raise _too_few(dataset, "two rows" if dataset.groups is None else "two groups")
    was_drawn = split.strategy in ("holdout", "kfold")
    stratify = split.stratified if was_drawn else dataset.task.has_classes
    if stratify and dataset.task.has_classes:
        units = units_by_class(dataset, rows)
        # A class with one row cannot be in every fold anyway, so it does not reduce their number.
        count = int(units[units > 1].min(initial=count))
    generator = None if was_drawn and not split.shuffled else np.random.default_rng(seed)
    tests = draw_folds(dataset, rows, count, stratify, generator)
    return tuple(Fold(rows, test, number=number) for number, test in enumerate(tests))


def _follows_time(dataset: Dataset, split: Split) -> bool:
    return split.strategy == "time" or (split.in_time_order and dataset.groups is None)


def _too_few(dataset: Dataset, needed: str) -> InputError:
    message = f'cannot tune on "{dataset.name}": inner folds need at least {needed} among the training rows'
    return InputError(Problem(message, hint="give the split more training rows, or a `validation` part"))
