"""Splits in time order. A cut is the rank of a time value, so rows of equal time stay together."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from reportgen.metrics.arrays import renumbered
from reportgen.splits.assign_groups import nearest_cuts
from reportgen.splits.assign_rows import Codes
from reportgen.splits.request import SplitRequest
from reportgen.splits.split import Fold, Rows, Split

if TYPE_CHECKING:
    from reportgen.data.dataset import Dataset, Timeline


def by_time(request: SplitRequest) -> Split:
    dataset, settings = request.dataset, request.settings
    if dataset.times is None:
        raise request.error("strategy", "it has no time column", "name one with the dataset's `time` key")
    times, gap = dataset.times, settings.gap
    edges = _edges(times.ranks)
    validation = request.rows_of("validation")
    cuts = _test_cuts(request, times, edges, validation)
    folds = []
    for number, (start, end) in enumerate(zip(cuts, [*cuts[1:], len(edges) - 1], strict=True)):
        known = start - gap
        trained = known
        if validation:
            trained = nearest_cuts(edges[: known + 1], edges[[known]] - validation, first=1)[0]
        folds.append(_fold(np.arange(len(dataset)), times.ranks, (trained, known, start, end), number))
    _note_moved_cuts(request, folds[-1], validation)
    if dataset.groups is not None:
        request.notes.append(
            f'Time decides the split, so a group of "{dataset.groups.column}" may have rows on both sides '
            "of a cut. The intervals still treat each group as one unit."
        )
    return Split("time", tuple(folds), gap=gap, in_time_order=True)


def rolling_folds(times: Timeline, rows: Rows, count: int, gap: int) -> tuple[Fold, ...]:
    """Expanding-window folds of these rows; fewer than `count` if there are too few distinct times."""
    ranks = renumbered(times.ranks[rows])
    edges = _edges(ranks)
    distinct = len(edges) - 1
    count = min(count, distinct - gap - 1)
    if count < 1:
        return ()
    cuts = nearest_cuts(edges, _window_starts(len(rows), count, len(rows) // (count + 1)), first=gap + 1)
    return tuple(
        _fold(rows, ranks, (start - gap, start - gap, start, end), number)
        for number, (start, end) in enumerate(zip(cuts, [*cuts[1:], distinct], strict=True))
    )


def is_in_time_order(dataset: Dataset, fold: Fold) -> bool:
    """Whether no training row is later than a test row."""
    if dataset.times is None or not fold.train_size:
        return False
    return bool(dataset.times.ranks[fold.train].max() <= dataset.times.ranks[fold.test].min())


def _edges(ranks: Codes) -> Codes:
    """The number of rows before each distinct time, followed by the total."""
    return np.concatenate([[0], np.cumsum(np.bincount(ranks))])


def _window_starts(rows: int, count: int, window: float) -> Codes:
    return np.round(rows - window * np.arange(count, 0, -1)).astype(np.intp)


def _fold(rows: Rows, ranks: Codes, cuts: tuple[int, int, int, int], number: int) -> Fold:
    """The four cuts are the ends of the training rows, validation rows, gap and test rows."""
    trained, known, start, end = cuts
    is_known, is_test = ranks < known, (ranks >= start) & (ranks < end)
    return Fold(rows[is_known | is_test], rows[is_test], rows[is_known & (ranks >= trained)], number=number)


def _test_cuts(request: SplitRequest, times: Timeline, edges: Codes, validation: int) -> Codes:
    """Where each test window begins. The last one runs to the end."""
    settings, rows, distinct = request.settings, len(request.dataset), len(edges) - 1
    count = settings.folds or 1
    first = 1 + bool(validation) + settings.gap
    if distinct < first + count:
        message = (
            f'it needs {first + count:,} distinct values of "{times.column}", and there are {distinct:,}'
        )
        key = "gap" if settings.gap else "folds"
        raise request.error(key, message, "use fewer folds, a smaller gap or a finer time column")
    request.limit_folds(count, "folds", "use fewer folds")
    if settings.test_from is not None:
        first = _stated_cut(request, times, first, count)
        window = (rows - edges[first]) / count
    elif settings.test is None and settings.folds:
        window = rows // (count + 1)
    else:
        window = request.rows_of("test")
    if window * count + validation >= rows:
        asked = f"{count} test windows of {window:,.0f}" if count > 1 else f"{window:,.0f} test"
        asked += f" and {validation:,} validation" if validation else ""
        message = f"{asked} rows leave none of its {rows:,} rows to train on"
        raise request.error("validation" if validation else "test", message, "ask for fewer rows")
    cuts = nearest_cuts(edges, _window_starts(rows, count, window), first)
    if edges[cuts[0] - settings.gap] <= validation:
        message = f"the gap and {validation:,} validation rows leave no row to train on"
        raise request.error("validation", message, "ask for fewer rows, or a smaller gap")
    return cuts


def _stated_cut(request: SplitRequest, times: Timeline, earliest: int, count: int) -> int:
    latest = len(times.values) - count
    cut = len(times.values) if times.test_from is None else times.test_from
    if not earliest <= cut <= latest:
        short = "train on" if cut < earliest else "test"
        span = f"{times.text(0)} to {times.text(-1)}"
        message = (
            f'"{times.column}" runs from {span}, so {request.settings.test_from} leaves too little to {short}'
        )
        raise request.error(
            "test_from", message, f"choose from {times.text(earliest)} to {times.text(latest)}"
        )
    return cut


def _note_moved_cuts(request: SplitRequest, last: Fold, validation: int) -> None:
    settings = request.settings
    asked = [("validation", validation, len(last.validation))]
    if settings.test_from is None and (settings.test is not None or not settings.folds):
        asked.append(("test", request.rows_of("test"), len(last.test)))
    for name, wanted, got in asked:
        if got != wanted:
            part = f"last fold's {name}" if last.number else name
            request.notes.append(
                f"A cut falls between two distinct times, so the {part} part has {got:,} rows, not "
                f"{wanted:,}."
            )
