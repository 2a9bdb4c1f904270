"""What kind of feature a column is, and its values as that kind."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.data.cells.dates import are_serial_dates, holds_dates, read_dates
from reportgen.data.cells.numbers import Numbers, checked, may_hold_numbers, read_numbers
from reportgen.data.cells.spelling import spelling_of
from reportgen.data.cells.text import MISSING_WORDS, spread
from reportgen.data.cells.words import read_categories
from reportgen.data.table import Column
from reportgen.results import ColumnKind

_MOST_STRAY_WORDS = 3
_SURELY_NUMBERS = 0.9
_FEWEST_TEXTS = 20


@dataclass(frozen=True, eq=False)
class Typed:
    kind: ColumnKind
    values: pd.Series[Any]
    remarks: tuple[str, ...] = ()


def read_typed(column: Column, kind: ColumnKind | None = None) -> Typed:
    """The column as the stated kind, or else as the kind that its cells show."""
    if kind is not None:
        return _text(column) if kind == "text" else _categories(column)
    may_be_numbers = may_hold_numbers(column)
    if (column.notation.date_format or not may_be_numbers) and holds_dates(column):
        dates = read_dates(column)
        return Typed("date", pd.Series(dates.values), dates.remarks)
    if not may_be_numbers:
        return _text(column) if _is_prose(column) else _categories(column)
    if _has_padded_codes(column):
        return _categories(column, "read as categories, since its codes have leading zeros")
    numbers = read_numbers(column)
    if numbers.strays.any() and not _is_mostly_numbers(column, numbers):
        if _is_prose(column):
            return _text(column)
        return _categories(
            column, f"read as categories, although {numbers.share:.0%} of its cells are numbers"
        )
    hint = "correct the cell, read it as a gap with `missing: [{}]`, or list the column under `categorical`"
    values = checked(column, numbers, hint)
    return Typed("numeric", pd.Series(values), (*numbers.remarks, *_serial_remarks(values)))


def mean_words(column: Column) -> float:
    """Scripts that are written without spaces count a word for every two characters."""
    seen = spread(column.text)
    unspaced = sum(
        "\u0e00" <= char <= "\u0e7f" or "\u3040" <= char <= "\u9fff" for cell in seen for char in cell[:200]
    )
    return (sum(len(cell.split()) for cell in seen) + unspaced / 2) / max(len(seen), 1)


def _categories(column: Column, *remarks: str) -> Typed:
    words = read_categories(column)
    values = pd.Categorical.from_codes(words.codes, categories=pd.Index(words.names, dtype="str"))
    return Typed("categorical", pd.Series(values), (*remarks, *words.remarks))


def _text(column: Column) -> Typed:
    return Typed("text", pd.Series(column.text, dtype="str"))


def _is_prose(column: Column) -> bool:
    """Phrases that seldom repeat. A few long answers to a survey question are still categories."""
    words = mean_words(column)
    if words < 2:
        return False
    different = pc.count_distinct(column.text).as_py()
    seldom_repeat = 2 * different > len(column) - column.text.null_count
    many = different >= _FEWEST_TEXTS
    return bool((seldom_repeat and (many or words >= 4)) or (many and words >= 6))


def _has_padded_codes(column: Column) -> bool:
    """Such as postal codes: all digits, of one length, some with a leading zero."""
    if column.cells.type != "string":
        return False
    seen = [cell for cell in spread(column.text, 100) if cell.lower() not in MISSING_WORDS]
    if not all(cell.isdigit() for cell in seen) or len({len(cell) for cell in seen}) != 1 or len(seen[0]) < 3:
        return False
    return bool(pc.any(pc.starts_with(column.text, "0")).as_py())


def _is_mostly_numbers(column: Column, numbers: Numbers) -> bool:
    """Whether the strays are faults in a column of numbers, rather than categories among others."""
    varied = len(np.unique(numbers.values)) > _FEWEST_TEXTS
    if numbers.unit.isalpha() and not varied:
        return False  # "1 year", "2 years", "monthly"
    strays = pc.unique(column.text.filter(numbers.strays))
    in_other_notation = numbers.share >= 0.5 and all(map(spelling_of, strays[:100].to_pylist()))
    if numbers.share >= _SURELY_NUMBERS or in_other_notation:
        return True
    return len(strays) <= _MOST_STRAY_WORDS and (numbers.share > 0.5 or varied)


def _serial_remarks(values: NDArray[np.float64]) -> tuple[str, ...]:
    if not are_serial_dates(values):
        return ()
    return ("read as numbers, though they may be dates in a spreadsheet's count of days",)
