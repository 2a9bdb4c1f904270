"""Test rows that a model has already met, features and target alike."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from reportgen.audit.case import Case
from reportgen.audit.check import Evidence, check
from reportgen.audit.columns import TARGET, Column, affordable_rows, column_of, row_hashes
from reportgen.audit.wording import percent
from reportgen.metrics.arrays import Array
from reportgen.splits.split import Rows

SMALLEST_SHARE = 0.01
_LUCK = 0.001
_MOST_FOLDS = 200
_MOST_SOURCES = 30
_FREE = 0.75
_ROW_VISITS = 2_000_000
_COARSE = 4
"""With more rows than this to a distinct row, repeating is the table's nature."""
_DEPENDENCE = 3
"""How many times more often than independent columns those of a real table may coincide."""

Parts = list[tuple[Rows, Rows]]
"""For some folds, the rows that a model may have met, and the test rows."""


@check(
    looks_for="test rows that also stand among the training rows, beyond chance",
    advice="A model can recall these rows instead of predicting them. Remove the repeats, or name a "
    "`group` that keeps them on one side of the split.",
)
def duplicate_rows(case: Case) -> Iterator[Evidence]:
    if not case.features:
        return
    kinds = _row_kinds(case, [*case.features, TARGET])
    if kinds.max() + 1 == len(kinds):
        return
    folds = case.some_folds(min(_MOST_FOLDS, max(1, _ROW_VISITS // len(kinds))))
    parts = [(np.concatenate([fold.train, fold.validation]), fold.test) for fold in folds]
    tested = np.concatenate([test for _, test in parts])
    is_repeat = _twins(kinds, parts) > 0
    repeats = int(is_repeat.sum())
    if repeats < SMALLEST_SHARE * len(tested) or np.count_nonzero(np.bincount(kinds[tested[is_repeat]])) < 2:
        return
    # One yardstick sees test rows copied from the training part, the other a file that repeats itself.
    expected = _as_within_training(kinds, parts)
    if not _is_beyond(repeats, expected, len(tested), margin=1.25):
        if len(kinds) > _COARSE * (kinds.max() + 1):
            return
        expected = _by_coincidence(case, parts, is_repeat)
        if not _is_beyond(repeats, expected, len(tested), margin=_DEPENDENCE):
            return
    yield Evidence(
        f"{repeats:,} of {len(tested):,} test rows ({percent(repeats / len(tested))}) also stand among the "
        f"training rows, with the same features and target. Chance would explain about {expected:,.0f}."
    )


def _is_beyond(repeats: int, expected: float, tested: int, margin: float) -> bool:
    is_material = repeats - expected >= SMALLEST_SHARE * tested
    return bool(is_material and pdtrc(repeats - 1, margin * expected) < _LUCK)


def _row_kinds(case: Case, names: list[str | None]) -> Array:
    """A code for each row, equal where the rows are equal in these columns."""
    columns = (column_of(case.dataset, name, slice(None)) for name in names)
    return np.asarray(pd.factorize(row_hashes(columns, len(case.dataset)))[0])


def _twins(kinds: Array, parts: Parts) -> Array:
    """For each test row, how many rows of its kind the model met."""
    return np.concatenate(
        [np.bincount(kinds[met], minlength=kinds.max() + 1)[kinds[test]] for met, test in parts]
    )


def _as_within_training(kinds: Array, parts: Parts) -> float:
    """The repeats to expect if test rows have twins as often as training rows do, erring high."""
    expected = 0.0
    for met, test in parts:
        counts = np.bincount(kinds[met])
        twinned = counts[counts > 1].sum()
        expected += len(test) * min((twinned + 2 * np.sqrt(twinned) + 2) / len(met), 1)
    return expected


def _by_coincidence(case: Case, parts: Parts, is_repeat: Array) -> float:
    """The repeats to expect if, within a class, one half of a row said nothing about the other half."""
    is_regression = not case.dataset.task.has_classes
    shared: list[str | None] = [] if is_regression else [TARGET]
    names: list[str | None] = [*case.features, TARGET] if is_regression else [*case.features]
    rows = case.some_rows(np.arange(len(case.dataset)), affordable_rows(len(names)))
    columns = _underived({name: column_of(case.dataset, name, rows) for name in names})
    names, information = list(columns), np.cumsum([0, *map(_entropy, columns.values())])
    middle = int(np.abs(information - information[-1] / 2).round(9).argmin())
    first, second, same_class = (
        _twins(_row_kinds(case, half + shared), parts) for half in (names[:middle], names[middle:], [])
    )
    # A row's twin shares both halves, so it may count for only one of them.
    pairs = first * second - is_repeat * np.minimum(first, second)
    chances = -np.expm1(-pairs / np.maximum(same_class, 1))
    return float(chances[~_has_free_text(case, np.concatenate([test for _, test in parts]))].sum())


def _has_free_text(case: Case, rows: Rows) -> Array:
    """Whether each row has text in a column that seldom repeats. Nobody writes the same twice by chance."""
    dataset = case.dataset
    texts = [dataset.features[name] for name, kind in dataset.kinds.items() if kind == "text"]
    filled = [text.notna().to_numpy()[rows] for text in texts if text.nunique() > _FREE * text.count()]
    return np.asarray(np.any([np.zeros(len(rows), dtype=bool), *filled], axis=0))


def _underived(columns: dict[str | None, Column]) -> dict[str | None, Column]:
    """Without those that follow from a coarse column, as a name does from a code: they part no rows."""
    sources: list[Column] = []
    derived = set()
    for name, column in sorted(columns.items(), key=lambda entry: -entry[1].level_count):
        if any(_follows_from(column, source) for source in sources[:_MOST_SOURCES]):
            derived.add(name)
        elif column.level_count * _COARSE <= len(column.values):
            sources.append(column)
    return {name: column for name, column in columns.items() if name not in derived}


def _follows_from(column: Column, source: Column) -> bool:
    table = np.empty(source.level_count, dtype=np.intp)
    table[source.levels] = column.levels
    return bool((table[source.levels] == column.levels).all())


def _entropy(column: Column) -> float:
    shares = np.bincount(column.levels) / len(column.levels)
    return float(-(shares * np.log(shares)).sum())
