"""The columns that tie rows together: weights, groups, time and a given split."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.data.cells.dates import are_serial_dates, date_of, holds_dates, read_dates, serial_day
from reportgen.data.cells.numbers import checked, read_numbers
from reportgen.data.cells.text import is_plain_number
from reportgen.data.cells.words import read_labels, read_words
from reportgen.data.context import Context
from reportgen.data.dataset import Coded, Timeline
from reportgen.data.sources import PARTS
from reportgen.data.table import Column, Mask
from reportgen.errors import listing

_PART_NAMES = {
    **dict.fromkeys(("train", "training", "trn", "tr"), "train"),
    **dict.fromkeys(("validation", "validate", "valid", "val", "dev", "development"), "validation"),
    **dict.fromkeys(("test", "testing", "tst", "te", "holdout"), "test"),
}


def read_weights(context: Context, column: Column) -> NDArray[np.float64]:
    numbers = read_numbers(column)
    weights = checked(column, numbers)
    _check_complete(column, np.isnan(weights), "weight")
    if (weights < 0).any():
        raise column.fault(weights < 0, "the weight {} is negative", "weights must be 0 or more")
    if not weights.any():
        raise column.fault(weights == 0, "every weight is 0", "give some rows a weight, or remove `weight`")
    context.remark(column.name, numbers.remarks)
    return weights


def read_groups(context: Context, column: Column) -> Coded:
    words = read_words(column)
    _check_complete(column, words.missing, "group")
    if pattern := context.spec.group and context.spec.group.pattern:
        try:
            compiled = re.compile(pattern)
        except re.error as error:
            raise context.error(context.keys("group", "pattern"), f"the pattern is broken: {error}") from None
        words = words.renamed(lambda name: _group_in(name, compiled))
        if words.missing.any():
            hint = "write a pattern that fits every value, with the group's name in brackets"
            raise column.fault(words.missing, f"{{}} does not fit the group pattern {pattern}", hint)
    context.remark(
        column.name, (remark.replace("; `missing` makes it a gap", "") for remark in words.remarks)
    )
    words = words.ordered()
    return Coded(column.name, words.codes, words.names)


def read_timeline(context: Context, column: Column) -> Timeline:
    moments: NDArray[np.datetime64] | NDArray[np.float64]
    if holds_dates(column):
        dates = read_dates(column)
        moments, remarks = dates.values, dates.remarks
    else:
        numbers = read_numbers(column)
        if numbers.share < 0.5 and numbers.strays.any():
            hint = 'say how the dates are written, as in `date_format: "%d.%m.%Y %H:%M"`'
            raise column.fault(numbers.strays, "{} is neither a date nor a number", hint)
        moments, remarks = checked(column, numbers), numbers.remarks
    _check_complete(column, np.isnan(moments), "time")
    context.remark(column.name, remarks)
    values, ranks = np.unique(moments, return_inverse=True)
    if context.split.test_from is None:
        return Timeline(column.name, ranks, values)
    start = _test_start(context, context.split.test_from, column.name, values)
    return Timeline(column.name, ranks, values, int(np.searchsorted(values, start)))


def read_parts(column: Column) -> Coded:
    """Train, validation and test under their usual names, or else one fold a value."""
    words = read_labels(column)
    _check_complete(column, words.missing, "part of the split")
    known = {name: _PART_NAMES.get(name.casefold()) for name in words.names}
    if not any(known.values()):
        words = words.ordered()
        return Coded(column.name, words.codes, words.names)
    words = words.renamed(known.__getitem__)
    if words.missing.any():
        hint = f"write one of {listing(PARTS)}, or give every row a fold instead"
        raise column.fault(words.missing, "{} is no part of a split, unlike the other values", hint)
    words = words.ordered([part for part in PARTS if part in words.names])
    return Coded(column.name, words.codes, words.names)


def _check_complete(column: Column, missing: Mask, role: str) -> None:
    if missing.any():
        raise column.fault(missing, f"the {role} is missing", "fill it in, or remove the row")


def _group_in(name: str, pattern: re.Pattern[str]) -> str | None:
    found = pattern.fullmatch(name) or pattern.search(name)
    if not found:
        return None
    return " ".join(filter(None, found.groups())) if pattern.groups else found[0]


def _test_start(context: Context, typed: str, column: str, values: NDArray[Any]) -> np.datetime64 | float:
    keys = context.keys("split", "test_from")
    date = date_of(typed, context.spec.date_format)
    if values.dtype.kind == "M":
        if date is None:
            raise context.error(keys, f'"{typed}" is not plainly a date', "write it as year-month-day")
        return date
    if date is not None and are_serial_dates(values):
        context.remark(column, ["taken as dates in a spreadsheet's count of days"])
        return serial_day(date)
    if not is_plain_number(typed):
        hint = 'give a number; if they are dates such as 20240131, add `date_format: "%Y%m%d"`'
        raise context.error(keys, f'column "{column}" holds numbers, and "{typed}" is none', hint)
    return float(typed)
