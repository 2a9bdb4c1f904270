"""Where a table ends: above its totals and footnotes."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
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
_SURE_ROWS = 6


def without_foot(table: Table) -> Table:
    end = len(table)
    notes = []
    while end > max(1, len(table) - _MOST_FOOT_ROWS) and (kind := _foot_kind(table, end - 1)):
        end -= 1
        notes.append(f"line {table.rows.lines[end]} passed over as {kind}")
    return table.take(np.arange(len(table)) < end).noting(reversed(notes)) if notes else table


def _foot_kind(table: Table, row: int) -> str | None:
    filled = _filled_cells(table, row)
    values = [name for name, cell in filled.items() if is_value(cell)]
    words = [
        name for name, cell in filled.items() if name not in values and cell.lower() not in MISSING_WORDS
    ]
    if len(words) > 1:
        return None
    has_blanks = len(filled) < len(table.cells)
    # Small tables can add up by chance, unless the row also looks unlike the others.
    is_sure = row >= _SURE_ROWS and len(values) > 1
    if not words:
        is_bare_sum = values and (is_sure or (has_blanks and row > 2)) and _all_sum_up(table, values, row)
        return "a total" if is_bare_sum else None
    label, above = filled[words[0]], as_text(table.cells[words[0]].slice(0, row))
    if summary := SUMMARY_WORD.fullmatch(label):
        kind = _summary_kind(table, row, values, above, bool(summary["total"]), has_blanks)
    elif len(filled) == 1 and len(table.names) > 1:
        kind = "a note" if _FOOTNOTE.match(label) or (" " in label and _follows_gap(table, row)) else None
    else:
        kind = "a total" if len(values) > 1 and row > 2 and _all_sum_up(table, values, row) else None
    return None if kind is None or pc.any(pc.equal(above, label)).as_py() else kind


def _summary_kind(
    table: Table, row: int, values: list[str], above: pa.ChunkedArray, is_total: bool, has_blanks: bool
) -> str | None:
    """ "Total" and "average" may be ratings, so the row's numbers or the word's place must speak too."""
    seen = spread(above, 20)
    stands_out = all(map(is_value, seen))
    if not is_total:
        are_means = values and all(_sums_up(table, name, row, as_mean=True) for name in values)
        return "an average" if stands_out or are_means else None
    among_names = values and len(set(seen)) == len(seen)
    adds_up = any(_sums_up(table, name, row) for name in values)
    return "a total" if stands_out or has_blanks or among_names or adds_up else None


def _all_sum_up(table: Table, names: list[str], row: int) -> bool:
    return all(_sums_up(table, name, row) for name in names)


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
