"""Leaks through a single column. Each rule returns a Leak, or None."""

import math

import numpy as np

from reportgen.audit.columns import EncodedColumn, correlation
from reportgen.audit.leaks.indicators import leak_in_missing, leak_in_words
from reportgen.audit.leaks.measures import LEAKING_AUC, Leak, TargetSample, adjacent_class_auc, linear_r2
from reportgen.metrics.arrays import Array
from reportgen.text.english import counted
from reportgen.text.numbers import format_share, format_value

LEAKING_SKILL = 0.97
"""Guessing scores 0, and iris's petal width, a legitimate feature, about 0.93."""
COPY_SKILL = 0.88
"""For a column with one value for each class, which a legitimate feature seldom has."""
LEAKING_R2 = 0.98
EQUAL_SHARE = 0.9
_FEW_VALUES = 12
_MIN_FILLED_SHARE = 0.5


def leak_in(column: EncodedColumn, truth: TargetSample) -> Leak | None:
    if column.n_levels < 2:
        return None
    return (
        leak_in_missing(column, truth)
        or _as_class_table(column, truth)
        or leak_in_words(column, truth)
        or _in_filled_rows(column, truth)
    )


def _in_filled_rows(column: EncodedColumn, truth: TargetSample) -> Leak | None:
    is_filled = ~column.is_missing
    if is_filled.mean() < _MIN_FILLED_SHARE:
        return None
    if not is_filled.all():
        column, truth = column.take(is_filled), truth.take(is_filled)
    if min(column.n_levels, truth.column.n_levels) < 2:
        return None
    rules = (
        (_by_class_ranges, _by_nearest_neighbour)
        if truth.labels
        else (_by_equality, _by_line, _by_curve, _as_value_table)
    )
    return next((leak for rule in rules if (leak := rule(column, truth))), None)


def _as_class_table(column: EncodedColumn, truth: TargetSample) -> Leak | None:
    """The column as a lookup table of classes, scored by leave-one-out."""
    if not truth.labels or not _has_repeated_values(column, truth):
        return None
    classes, count = truth.column.levels, len(truth.labels)
    cells, cell_of, rows = np.unique(column.levels * count + classes, return_inverse=True, return_counts=True)
    values, sizes = cells // count, np.bincount(classes)[cells % count]
    # Weight the votes by inverse class size, or a rare class would never win a value.
    votes, votes_without_row = rows / sizes, (rows - 1) / sizes
    order = np.lexsort((-votes, values))
    rival = np.append(np.where(np.diff(values[order]) == 0, votes[order][1:], 0), 0)
    is_first = np.diff(values[order], prepend=-1) > 0
    is_right = np.empty(len(cells), dtype=bool)
    is_right[order] = is_first & (votes_without_row[order] > rival)
    is_copy = column.n_levels - column.is_missing.any() <= count
    recall = _mean_recall(is_right[cell_of], classes)
    if _skill(recall, count) < (COPY_SKILL if is_copy else LEAKING_SKILL):
        return None
    judge = truth.by_rows() if is_copy else truth
    if not judge.is_significant(classes, 1 - is_right[cell_of].mean(), column.n_levels * math.log(count)):
        return None
    description = (
        f'the {counted(column.n_levels, "value")} of "{column.name}" alone give the class with a balanced '
        f"accuracy of {format_share(recall, 1)}"
    )
    return Leak(column.name, description, recall)


def _by_class_ranges(column: EncodedColumn, truth: TargetSample) -> Leak | None:
    """Each class has its own range of the column."""
    classes = truth.column.levels
    if not column.is_ordered or (auc := adjacent_class_auc(column, classes)) < LEAKING_AUC:
        return None
    if not truth.is_significant(classes, 1 - auc, log_rules=math.lgamma(len(truth.labels) + 1)):
        return None
    return Leak(
        column.name, f'"{column.name}" alone parts the classes with an AUC of {format_value(auc, None)}', auc
    )


def _by_nearest_neighbour(column: EncodedColumn, truth: TargetSample) -> Leak | None:
    """Each class has several ranges of the column, so a nearest-neighbour rule predicts it."""
    classes = truth.column.levels
    if (neighbours := _neighbours(column, truth)) is None:
        return None
    is_right = classes[neighbours] == classes
    recall = _mean_recall(is_right, classes)
    if _skill(recall, len(truth.labels)) < LEAKING_SKILL:
        return None
    # Rows are often each other's neighbours, so only half of them count as evidence.
    if not truth.is_significant(classes, 1 - is_right.mean(), len(classes) / 2 * math.log(len(truth.labels))):
        return None
    description = (
        f'the nearest value of "{column.name}" gives the class with a balanced accuracy of '
        f"{format_share(recall, 1)}"
    )
    return Leak(column.name, description, recall)


def _by_equality(column: EncodedColumn, truth: TargetSample) -> Leak | None:
    """The column equals the target in most rows, including most of those away from the target's mode."""
    levels = truth.column.levels
    is_equal = column.values == truth.column.values
    is_off_mode = levels != np.bincount(levels).argmax()
    share = float(is_equal.mean())
    if not column.is_ordered or min(share, is_equal[is_off_mode].mean()) < EQUAL_SHARE:
        return None
    if not truth.is_significant(levels, 1 - share, log_rules=0):
        return None
    return Leak(
        column.name, f'"{column.name}" equals the target in {format_share(share, 1)} of its rows', share
    )


def _by_line(column: EncodedColumn, truth: TargetSample) -> Leak | None:
    """The column is linear or monotonic in the target."""
    if not column.is_ordered:
        return None
    r2 = linear_r2(column.values, truth.column.values)
    if r2 >= LEAKING_R2:
        return _r2_leak(column, truth, r2, "variance")
    return _r2_leak(column, truth, correlation(column.ranks, truth.column.ranks) ** 2, "variance in rank")


def _by_curve(column: EncodedColumn, truth: TargetSample) -> Leak | None:
    """The target is a smooth function of the column, so the nearest neighbour predicts it."""
    if (neighbours := _neighbours(column, truth)) is None:
        return None
    ranks = truth.column.ranks
    # The difference of two rows has twice the noise variance.
    r2 = 1 - ((ranks[neighbours] - ranks) ** 2).mean() / 2 / ranks.var()
    return _r2_leak(column, truth, r2, "variance in rank", terms=len(ranks) // 4)


def _as_value_table(column: EncodedColumn, truth: TargetSample) -> Leak | None:
    """Each value of the column stands for one value of the target, or for one band of its range."""
    if not _has_repeated_values(column, truth):
        return None
    levels, ranks = column.levels, truth.column.ranks
    others = np.bincount(levels)[levels] - 1
    means = np.where(others > 0, (np.bincount(levels, ranks)[levels] - ranks) / others, ranks.mean())
    r2 = 1 - ((means - ranks) ** 2).mean() / ranks.var()
    if r2 >= LEAKING_R2:
        return _r2_leak(column, truth, r2, "variance in rank", terms=column.n_levels // 2)
    if r2 < 0.8 or column.n_levels < 3 or adjacent_class_auc(truth.column, levels) < 0.999:
        return None
    if not truth.is_significant(levels, 0, log_rules=math.lgamma(column.n_levels + 1)):
        return None
    description = (
        f'each of the {column.n_levels:,} values of "{column.name}" marks its own band of the target'
    )
    return Leak(column.name, description, r2)


def _r2_leak(column: EncodedColumn, truth: TargetSample, r2: float, what: str, terms: int = 1) -> Leak | None:
    if not (r2 >= LEAKING_R2 and truth.is_r2_significant(r2, terms)):
        return None
    return Leak(
        column.name,
        f'"{column.name}" alone explains {format_share(round(r2, 9), 1)} of the target\'s {what}',
        r2,
    )


def _has_repeated_values(column: EncodedColumn, truth: TargetSample) -> bool:
    """Whether values recur in rows that are neither copies of each other nor of one group."""
    if column.n_levels * 2 > len(column.values):
        return False
    if column.n_levels <= max(_FEW_VALUES, len(truth.labels) + 1):
        return True
    units = truth.row_codes if truth.groups is None else truth.groups
    return len(np.unique(units * column.n_levels + column.levels)) >= 2 * column.n_levels


def _neighbours(column: EncodedColumn, truth: TargetSample) -> Array | None:
    """Each row's nearest neighbour with another value.

    None for dates, and where neighbours mostly share a group: those are alike without any leak.
    """
    if not column.is_ordered or column.is_date or column.n_levels <= _FEW_VALUES:
        return None
    row_of = np.empty(column.n_levels, dtype=np.intp)
    row_of[column.levels] = np.arange(len(column.levels))
    steps = np.diff(column.values[row_of], prepend=-np.inf, append=np.inf)
    neighbours = row_of[np.arange(len(row_of)) + np.where(steps[:-1] <= steps[1:], -1, 1)][column.levels]
    if truth.groups is not None and (truth.groups[neighbours] == truth.groups).mean() > 0.5:
        return None
    return np.asarray(neighbours)


def _mean_recall(is_right: Array, classes: Array) -> float:
    """Balanced accuracy, with less weight on tiny classes, which leave-one-out cannot predict."""
    sizes = np.bincount(classes)
    weights = np.minimum(sizes - 1, _FEW_VALUES)
    return float((np.bincount(classes, is_right) / sizes * weights).sum() / max(weights.sum(), 1))


def _skill(recall: float, classes: int) -> float:
    return (recall - 1 / classes) / (1 - 1 / classes)
