"""Leaks through a yes-or-no property of a column: whether it is missing, or holds some word."""

import math
import re

import numpy as np
import pandas as pd

from reportgen.audit.columns import EncodedColumn
from reportgen.audit.leaks.measures import LEAKING_AUC, Leak, TargetSample, adjacent_class_auc
from reportgen.metrics.arrays import Array
from reportgen.text.numbers import format_share, format_value

MIN_JACCARD = 0.95
"""The rows with both the indicator and the class, as a share of those with either."""
_WORD = re.compile(r"[^\W_]{1,40}")
_CHARACTER_BUDGET = 2_000_000


def leak_in_missing(column: EncodedColumn, truth: TargetSample) -> Leak | None:
    if not 0 < column.is_missing.sum() < len(column.values):
        return None
    if truth.labels:
        missing = _indicator_leak(column.name, "is missing", column.is_missing, truth, n_tried=2)
        return missing or _indicator_leak(column.name, "is filled", ~column.is_missing, truth, n_tried=2)
    gaps = column.is_missing.astype(np.intp)
    auc = adjacent_class_auc(truth.column, gaps)
    if auc < LEAKING_AUC or not truth.is_significant(gaps, 1 - auc, log_rules=math.log(2)):
        return None
    return Leak(
        column.name,
        f'"{column.name}" is missing only at one end of the target (AUC {format_value(auc, None)})',
        auc,
    )


def leak_in_words(column: EncodedColumn, truth: TargetSample) -> Leak | None:
    if not truth.labels or not column.texts:
        return None
    rows, words, vocabulary = _occurrences(column)
    if not len(rows):
        return None
    classes, count = truth.column.levels, len(truth.labels)
    cells, both = np.unique(words * count + classes[rows], return_counts=True)
    sizes = np.bincount(classes)[cells % count]
    jaccard = both / (np.bincount(words)[cells // count] + sizes - both)
    # Of the words that match a class, take that of the largest class, which is the most significant.
    word = cells[np.argmax(np.where(jaccard >= MIN_JACCARD, sizes, 0))] // count
    indicator = np.bincount(rows[words == word], minlength=len(classes)) > 0
    return _indicator_leak(
        column.name, f'holds the word "{vocabulary[word]}"', indicator, truth, len(vocabulary)
    )


def _occurrences(column: EncodedColumn) -> tuple[Array, Array, Array]:
    """The row and word code of each occurrence, and the vocabulary. Of a long text, only the ends count."""
    reach = _CHARACTER_BUDGET // len(column.values) // 2
    ends = (text if len(text) <= 2 * reach else f"{text[:reach]} {text[-reach:]}" for text in column.texts)
    held = [list(dict.fromkeys(_WORD.findall(text.casefold()))) for text in ends]
    filled = np.flatnonzero(~column.is_missing)
    by_row = [held[code] for code in column.values[filled].astype(np.intp).tolist()]
    words, vocabulary = pd.factorize(np.array([word for row in by_row for word in row], dtype=object))
    return np.repeat(filled, [len(row) for row in by_row]), words, vocabulary


def _indicator_leak(
    name: str, condition: str, indicator: Array, truth: TargetSample, n_tried: int
) -> Leak | None:
    """The leak, if the indicator picks out one class. `n_tried` corrects for multiple testing."""
    classes = truth.column.levels
    sizes, marked = np.bincount(classes), indicator.sum()
    both = np.bincount(classes[indicator], minlength=len(sizes))
    jaccard = both / (sizes + marked - both)
    best = int(jaccard.argmax())
    is_best = (classes == best).astype(np.intp)
    if jaccard[best] < MIN_JACCARD:
        return None
    if not truth.is_significant(
        is_best, (indicator != is_best).mean(), log_rules=math.log(n_tried * len(sizes))
    ):
        return None
    inside, elsewhere = both[best] / sizes[best], (marked - both[best]) / (len(classes) - sizes[best])
    description = (
        f'"{name}" {condition} in {format_share(inside, 1)} of the rows of class "{truth.labels[best]}", '
        f"and in {format_share(elsewhere, 1)} of the others"
    )
    return Leak(name, description, float(jaccard[best]))
