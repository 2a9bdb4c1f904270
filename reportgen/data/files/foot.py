"""Where a table ends: above its totals and footnotes."""

from __future__ import annotations

import re

import numpy as np
import pyarrow.compute as pc

from reportgen.data.cells.numbers import read_numbers
from reportgen.data.cells.text import MISSING_WORDS, as_text, spread
from reportgen.data.files.header import is_value
from reportgen.data.table import Table
from reportgen.errors import InputError

SUMMARY_WORD = re.compile(
    r"\b(?:(?P<total>(grand |sub)?totals?|sum|summe|gesamt(summe)?|totaal|totale|somme|suma|итого|合计|合計)"
    r"|average|avg|mean|mittelwert|moyenne)\b( ?\(.{0,40}\))? ?:?",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(r"#|\*|```|©|\(\d+ rows|(sources?|notes?|quelle|generated|exported)\b", re.IGNORECASE)
_MOST_FOOT_ROWS = 20


def without_foot(table: Table) -> Table:
    end = len(table)
    notes = []
    while end > max(1, len(table) - _MOST_FOOT_ROWS) and (kind := _foot_kind(table, end - 1)):
        end -= 1
        notes.append(f"line {table.rows.lines[end]} passed over as {kind}")
    return table.take(np.arange(len(table)) < end).noting(reversed(notes)) if notes else table


def _foot_kind(table: Table, row: int) -> str | None:
    filled = _filled_cells(table, row)
    words = {
        name: cell
        for name, cell in filled.items()
        if cell.lower() not in MISSING_WORDS and not is_value(cell)
    }
    has_blanks = len(filled) < len(table.cells)
    if not words:
        is_bare_sum = filled and has_blanks and row > 2 and all(_sums_up(table, name, row) for name in filled)
        return "a total" if is_bare_sum else None
    (name, label), *others = words.items()
    summary = SUMMARY_WORD.fullmatch(label)
    if others or not (summary or len(filled) == 1):
        return None
    above = as_text(table.cells[name].slice(0, row))
    if pc.any(pc.equal(above, label)).as_py():
        return None
    if not summary:
        is_note = len(table.names) > 1 and (_FOOTNOTE.match(label) or _follows_gap(table, row))
        return "a note" if is_note else None
    if summary["total"]:
        return "a total"
    # "Average" may be a rating, so its numbers or its place must speak too.
    values = [other for other in filled if other != name]
    stands_out = all(map(is_value, spread(above, 20)))
    are_means = values and all(_sums_up(table, other, row, as_mean=True) for other in values)
    return "an average" if stands_out or are_means else None


def _filled_cells(table: Table, row: int) -> dict[str, str]:
    cells = ((name, column[row].as_py()) for name, column in table.cells.items())
    return {name: text for name, cell in cells if cell is not None and (text := str(cell).strip())}


def _follows_gap(table: Table, row: int) -> bool:
    """Whether a blank line parts this row, and any lone cells above it, from rows that have none between."""
    first = row
    while first > max(1, row - _MOST_FOOT_ROWS) and len(_filled_cells(table, first - 1)) == 1:
        first -= 1
    lines = table.rows.lines
    return bool(lines[row] - lines[first - 1] > row - first + 1 and (np.diff(lines[:first]) == 1).any())


def _sums_up(table: Table, name: str, row: int, as_mean: bool = False) -> bool:
    try:
        values = read_numbers(table.column(name)).values
    except InputError:
        return False
    above = values[:row][np.isfinite(values[:row])]
    if np.count_nonzero(above) < 2:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        expected, slack = (above.mean(), 0.02) if as_mean else (above.sum(), 1e-4)
        return bool(np.isclose(values[row], expected, rtol=slack, atol=0))
