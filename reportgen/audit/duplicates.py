"""Test rows that duplicate a training row, in both features and target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from reportgen.audit.check import AuditContext, Evidence, Observation, Sampled, check
from reportgen.audit.columns import TARGET, EncodedColumn, column_of, row_budget, row_hashes
from reportgen.audit.sight import sampled_folds, unseen_features, unseen_training_rows
from reportgen.metrics.arrays import Array
from reportgen.splits.split import Rows
from reportgen.text.numbers import format_share

MIN_SHARE = 0.01
_ALPHA = 0.001
_MAX_FOLDS = 200
_MAX_SOURCES = 30
_FREE_TEXT_DISTINCT_SHARE = 0.75
_ROW_BUDGET = 2_000_000
_COARSE = 4
"""A table with more rows than this for each distinct row is coarse: its rows repeat naturally."""
_DEPENDENCE = 3
"""Real columns are correlated, so allow this many times the matches of independent ones."""

SeenAndTest = list[tuple[Rows, Rows]]
"""For each sampled fold, its training and validation rows, and its test rows."""


@check(
    looks_for="test rows that are also among the training rows, beyond chance",
    advice="A model can recall these rows instead of predicting them. Remove the repeats, or name a "
    "`group` that keeps them on one side of the split.",
)
def duplicate_rows(context: AuditContext) -> Iterator[Observation]:
    yield from unseen_features(context)
    yield from unseen_training_rows(context)
    if not context.features or not context.has_training_rows:
        return
    codes = _row_codes(context, [*context.features, TARGET])
    if codes.max() + 1 == len(codes):
        return
    most = min(_MAX_FOLDS, max(1, _ROW_BUDGET // len(codes)))
    yield from sampled_folds(context, most)
    folds = context.sample_folds(most)
    pairs = [(np.concatenate([fold.train, fold.validation]), fold.test) for fold in folds]
    tested = np.concatenate([test for _, test in pairs])
    is_repeat = _match_counts(codes, pairs) > 0
    repeats = int(is_repeat.sum())
    if repeats < MIN_SHARE * len(tested) or np.count_nonzero(np.bincount(codes[tested[is_repeat]])) < 2:
        return
    # The first null model detects test rows copied from training. A file that repeats its own rows passes it,
    # so the second null model is tried too.
    expected = _expected_from_training(codes, pairs)
    if not _is_excess(repeats, expected, len(tested), margin=1.25):
        if len(codes) > _COARSE * (codes.max() + 1):
            yield Sampled("only for test rows copied from training, as rows this coarse repeat by nature")
            return
        expected = _expected_if_independent(context, pairs, is_repeat)
        if not _is_excess(repeats, expected, len(tested), margin=_DEPENDENCE):
            return
    yield Evidence(
        f"{repeats:,} of {len(tested):,} test rows ({format_share(repeats, len(tested))}) are also among "
        f"the training rows, with the same features and target. Chance would explain about {expected:,.0f}."
    )


def _is_excess(repeats: int, expected: float, tested: int, margin: float) -> bool:
    is_material = repeats - expected >= MIN_SHARE * tested
    return bool(is_material and pdtrc(repeats - 1, margin * expected) < _ALPHA)


def _row_codes(context: AuditContext, names: list[str | None]) -> Array:
    """A code for each row, equal where the rows are equal in these columns."""
    columns = (column_of(context.dataset, name, slice(None)) for name in names)
    return np.asarray(pd.factorize(row_hashes(columns, len(context.dataset)))[0])


def _match_counts(codes: Array, pairs: SeenAndTest) -> Array:
    """For each test row, the number of training and validation rows with the same code."""
    return np.concatenate(
        [np.bincount(codes[seen_rows], minlength=codes.max() + 1)[codes[test]] for seen_rows, test in pairs]
    )


def _expected_from_training(codes: Array, pairs: SeenAndTest) -> float:
    """The expected duplicates if test rows repeat as often as training rows do, plus two standard errors."""
    expected = 0.0
    for seen_rows, test in pairs:
        counts = np.bincount(codes[seen_rows])
        duplicated = counts[counts > 1].sum()
        expected += len(test) * min((duplicated + 2 * np.sqrt(duplicated) + 2) / len(seen_rows), 1)
    return expected


def _expected_if_independent(context: AuditContext, pairs: SeenAndTest, is_repeat: Array) -> float:
    """The expected duplicates if, within a class, half of the columns were independent of the rest."""
    is_regression = not context.dataset.task.has_classes
    shared: list[str | None] = [] if is_regression else [TARGET]
    names: list[str | None] = [*context.features, TARGET] if is_regression else [*context.features]
    rows = context.sample_rows(np.arange(len(context.dataset)), row_budget(len(names)))
    columns = _drop_derived({name: column_of(context.dataset, name, rows) for name in names})
    names, information = list(columns), np.cumsum([0, *map(_entropy, columns.values())])
    middle = int(np.abs(information - information[-1] / 2).round(9).argmin())
    first, second, same_class = (
        _match_counts(_row_codes(context, half + shared), pairs)
        for half in (names[:middle], names[middle:], [])
    )
    # The duplicate itself matches in both halves, so count it in only one.
    shared_halves = first * second - is_repeat * np.minimum(first, second)
    chances = -np.expm1(-shared_halves / np.maximum(same_class, 1))
    return float(chances[~_has_free_text(context, np.concatenate([test for _, test in pairs]))].sum())


def _has_free_text(context: AuditContext, rows: Rows) -> Array:
    """Whether each row has free text, which is not expected to repeat by chance."""
    dataset = context.dataset
    texts = [dataset.features[name] for name, kind in dataset.kinds.items() if kind == "text"]
    filled = [
        text.notna().to_numpy()[rows]
        for text in texts
        if text.nunique() > _FREE_TEXT_DISTINCT_SHARE * text.count()
    ]
    return np.asarray(np.any([np.zeros(len(rows), dtype=bool), *filled], axis=0))


def _drop_derived(columns: dict[str | None, EncodedColumn]) -> dict[str | None, EncodedColumn]:
    """Drop each column that is a function of a coarse one, as a name is of a code. It is not independent."""
    sources: list[EncodedColumn] = []
    derived = set()
    for name, column in sorted(columns.items(), key=lambda entry: -entry[1].n_levels):
        if any(_is_function_of(column, source) for source in sources[:_MAX_SOURCES]):
            derived.add(name)
        elif column.n_levels * _COARSE <= len(column.values):
            sources.append(column)
    return {name: column for name, column in columns.items() if name not in derived}


def _is_function_of(column: EncodedColumn, source: EncodedColumn) -> bool:
    table = np.empty(source.n_levels, dtype=np.intp)
    table[source.levels] = column.levels
    return bool((table[source.levels] == column.levels).all())


def _entropy(column: EncodedColumn) -> float:
    shares = np.bincount(column.levels) / len(column.levels)
    return float(-(shares * np.log(shares)).sum())
