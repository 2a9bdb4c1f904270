"""Detect and remove the totals and footnotes at the end of a table."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from reportgen.data.cells.text import MISSING_WORDS, as_text, sample_cells
from reportgen.data.files.header import is_value
from reportgen.data.files.totals import Values, is_beyond_chance, is_mean, is_sum, numbers_of
from reportgen.data.table import RawTable

MOST_FOOTER_ROWS = 20
SUMMARY_WORD = re.compile(
    r"\b(?:(?P<total>(grand |sub)?totals?|sum|summe|gesamt(summe)?|totaal|totale|somme|suma|итого|合计|合計)"
    r"|(?P<mean>average|avg|mean|mittelwert|moyenne)"
    r"|(?P<whole>all|overall)|median|min(imum)?|max(imum)?|count|std|stdev|sd)\b( ?\(.{0,40}\))? ?:?",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(r"#|\*|```|©|\(\d+ rows|(sources?|notes?|quelle|generated|exported)\b", re.IGNORECASE)
_SURE_ROWS = 6


@dataclass(frozen=True)
class _Row:
    at: int
    values: list[str]
    """The columns in which it has a number or a date."""
    words: dict[str, str]
    """By column."""
    has_blanks: bool

    @property
    def is_lone_text(self) -> bool:
        return self.has_blanks and len(self.words) == 1 and not self.values

    @property
    def summary_column(self) -> str | None:
        return next((name for name, cell in self.words.items() if SUMMARY_WORD.match(cell)), None)


def without_footer(table: RawTable) -> RawTable:
    """The footer starts at the first row that is certainly not data and has no data below it."""
    doubtful: list[_Row] = []
    for at in range(len(table) - 1, max(0, len(table) - 1 - MOST_FOOTER_ROWS), -1):
        row = _row(table, at)
        if not (row.is_lone_text or row.summary_column or _is_unmarked_total(table, row)):
            break
        doubtful.insert(0, row)
    start = next((row.at for row in doubtful if _starts_footer(table, row)), None)
    if start is None:
        return table
    notes = [
        f"line {table.rows.lines[row.at]} passed over as {_kind(row)}" for row in doubtful if row.at >= start
    ]
    return table.take(np.arange(len(table)) < start).with_notes(notes)


def _row(table: RawTable, at: int) -> _Row:
    cells = ((name, column[at].as_py()) for name, column in table.cells.items())
    filled = {name: text for name, cell in cells if cell is not None and (text := str(cell).strip())}
    others = {name: cell for name, cell in filled.items() if not is_value(cell)}
    words = {name: cell for name, cell in others.items() if cell.lower() not in MISSING_WORDS}
    return _Row(at, [name for name in filled if name not in others], words, len(filled) < len(table.cells))


def _kind(row: _Row) -> str:
    found = SUMMARY_WORD.match(row.words[row.summary_column]) if row.summary_column else None
    if found and not found["total"]:
        return "an average" if found["mean"] else "a summary"
    return "a total" if row.values else "a note"


def _starts_footer(table: RawTable, row: _Row) -> bool:
    if not row.words:
        return _is_unmarked_total(table, row)
    name = row.summary_column or next(iter(row.words))
    label, cells = row.words[name], as_text(table.cells[name])
    if (pc.sum(pc.equal(cells, label)).as_py() or 0) > 1:
        return False
    if row.summary_column and _is_summary(table, row, label, sample_cells(cells.slice(0, row.at), 20)):
        return True
    if row.is_lone_text:
        return bool(_FOOTNOTE.match(label)) or (" " in label and _follows_gap(table, row.at))
    return _is_unmarked_total(table, row)


def _is_summary(table: RawTable, row: _Row, label: str, cells_above: list[str]) -> bool:
    """Whether a label such as Total is confirmed by the row's numbers or by the cells above it."""
    plain = SUMMARY_WORD.fullmatch(label) if len(row.words) == 1 else None
    is_total, is_average = bool(plain and plain["total"]), bool(plain and plain["mean"])
    if (is_total or is_average) and all(map(is_value, cells_above)):
        return True
    # In a column of unique names, "Total" is a total. In a column of classes it may be a class.
    is_among_names = len(set(cells_above)) == len(cells_above)
    if is_total and ((is_among_names and not label.islower()) or not row.values):
        return True
    columns = _values_and_rows_above(table, row)
    sums = [is_sum(value, parts) and is_beyond_chance(value, parts, 2) for value, parts in columns]
    if is_total:
        return any(sums)
    is_new = any(value not in parts for value, parts in columns)
    may_be_chance = len(columns) == 1 and label.islower()
    are_means = (is_average or bool(plain and plain["whole"] and is_new)) and not may_be_chance
    fits = [is_sum(*column) or is_mean(*column) for column in columns]
    return bool(fits) and all(fits) and (any(sums) or are_means)


def _is_unmarked_total(table: RawTable, row: _Row) -> bool:
    """A total without a label. In a small table sums match by chance, so it must also have blanks."""
    is_sure = row.at >= _SURE_ROWS and len(row.values) > 1
    if len(row.words) > 1 or not (is_sure or (row.has_blanks and len(row.values) > len(row.words))):
        return False
    is_telling = False
    for name in row.values:  # parsed one by one, since the first column rules out nearly every table
        (values,) = numbers_of(table, [name])
        if not is_sum(values[row.at], values[: row.at]):
            return False
        is_telling |= is_beyond_chance(values[row.at], values[: row.at], 3 if row.has_blanks else 4)
    return is_telling


def _values_and_rows_above(table: RawTable, row: _Row) -> list[tuple[float, Values]]:
    return [(values[row.at], values[: row.at]) for values in numbers_of(table, row.values)]


def _follows_gap(table: RawTable, at: int) -> bool:
    """Whether a blank line separates this row, and any notes just above it, from the table."""
    first = at
    while first > max(1, at - MOST_FOOTER_ROWS) and _row(table, first - 1).is_lone_text:
        first -= 1
    lines = table.rows.lines
    return bool(lines[at] - lines[first - 1] > at - first + 1 and (np.diff(lines[:first]) == 1).any())
