"""The rows under a header as a table, less those that are not data: blanks, totals, footnotes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.data.cells.numbers import read_numbers
from reportgen.data.cells.spelling import decimals_shown
from reportgen.data.cells.text import MISSING_WORDS, as_text, flags, is_null, spread
from reportgen.data.files.header import Header, Record, is_value
from reportgen.data.files.request import Request
from reportgen.data.table import Mask, Notation, Rows, Table, counted
from reportgen.errors import InputError, Problem

TOTAL = r"(grand |sub)?totals?|sum|summe|gesamt(summe)?|totaal|totale|somme|suma|итого|合计|合計|average|mean"
_TOTAL_LABEL = re.compile(rf"({TOTAL})( ?\(.*\))? ?:?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"#|\*|```|©|\(\d+ rows|(sources?|notes?|quelle|generated|exported)\b", re.IGNORECASE)
_MOST_FOOT_ROWS = 20
_MOST_RAGGED_NAMED = 5
_BATCH_CELLS = 500_000


def table_of_records(
    records: Iterable[Record], header: Header, notation: Notation, request: Request
) -> Table:
    """The table under the header. A row with too many or too few cells is an error, unless it is a footnote."""
    width = len(header.names)
    least = Record(0, 0, list(header.names)).extent
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines: list[int] = []
    ragged: dict[int, int] = {}
    body = (record for record in records if record.line > header.last_line)
    while batch := list(islice(body, _BATCH_CELLS // width + 1)):
        for record in batch:
            if len(record.cells) != width and record.filled:
                if len(record.cells) < least or record.extent > width:
                    ragged[record.line] = len(record.cells)
        lines.extend(record.line for record in batch)
        even = (cells if len(cells) == width else (cells + [""] * width)[:width] for _, _, cells in batch)
        for column, cells in zip(chunks, zip(*even, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    columns = {at: pa.chunked_array(column, pa.string()) for at, column in enumerate(chunks)}
    return table_of_columns(columns, np.array(lines, np.intp), header, notation, request, ragged)


def table_of_columns(
    columns: Mapping[int, pa.ChunkedArray],
    lines: NDArray[np.intp],
    header: Header,
    notation: Notation,
    request: Request,
    ragged: Mapping[int, int] | None = None,
) -> Table:
    """`columns` go by their position in the header, and `ragged` gives a line's wrong number of cells."""
    table = named_table(header.names, columns, Rows.of(request.file, len(lines), lines), notation)
    table = table.noting(header.notes)
    table = table.take(
        ~blank_rows(list(table.cells.values()), len(table)) | np.isin(lines, list(ragged or ()))
    )
    table = _without_foot(_without_repeated_headers(table))
    if ragged:
        _refuse_ragged(ragged, table, len(header.names), request)
    return renumbered(table)


def named_table(
    headings: Sequence[str], columns: Mapping[int, pa.ChunkedArray], rows: Rows, notation: Notation
) -> Table:
    """A column with no heading goes by its position, and is no column at all if it is also empty."""
    names: dict[str, int] = {}
    nameless = set()
    for at, heading in enumerate(headings):
        name = heading
        if not heading:
            if at not in columns or blank_rows([columns[at]], len(rows)).all():
                continue
            name = f"column {at + 1}"
            while name in headings:
                name += "_"
            nameless.add(name)
        names.setdefault(name, at)
    cells = {name: columns[at] for name, at in names.items() if at in columns}
    return Table(tuple(names), cells, rows, notation, frozenset(nameless))


def renumbered(table: Table) -> Table:
    return replace(table, rows=replace(table.rows, numbers=np.arange(1, len(table) + 1)))


def blank_rows(columns: Iterable[pa.ChunkedArray], count: int) -> Mask:
    blank = np.ones(count, bool)
    for cells in columns:
        if not blank.any():
            break
        rest = cells if blank.all() else cells.filter(pa.array(blank))
        blank[blank] = is_null(as_text(rest) if pa.types.is_string(rest.type) else rest)
    return blank


def likely_decimal(head: Sequence[Record], usual: str | None) -> str | None:
    """The decimal mark that the first rows show, or else the one that is usual in such a file."""
    shown = decimals_shown(islice((cell for record in head for cell in record.cells), 5_000))
    if len(shown) == 1:
        return shown.pop()
    return None if shown else usual


def _without_repeated_headers(table: Table) -> Table:
    """Files that were joined end to end keep their headers."""
    repeated = np.ones(len(table), bool)
    for name, cells in table.cells.items():
        if name not in table.nameless:
            if not pa.types.is_string(cells.type) or not repeated.any():
                return table
            repeated &= flags(pc.equal(pc.utf8_trim(cells, " \ufeff"), name))
    if len(table.cells) < 2 or not repeated.any():
        return table
    return table.take(~repeated).noting(
        [f"{counted(int(repeated.sum()), 'repeat')} of the header passed over"]
    )


def _without_foot(table: Table) -> Table:
    end = len(table)
    notes = []
    while end > max(1, len(table) - _MOST_FOOT_ROWS) and (kind := _foot_kind(table, end - 1)):
        end -= 1
        notes.append(f"line {table.rows.lines[end]} passed over as {kind}")
    return table.take(np.arange(len(table)) < end).noting(reversed(notes))


def _foot_kind(table: Table, row: int) -> str | None:
    filled = _filled_cells(table, row)
    if not filled:
        return None
    (name, label), *rest = filled.items()
    if is_value(label):
        is_bare_sum = row > 2 and len(filled) < len(table.cells) and name != next(iter(table.cells))
        return "a total" if is_bare_sum and all(_is_sum(table, name, row) for name in filled) else None
    above = as_text(table.cells[name].slice(0, row))
    if pc.any(pc.equal(above, label)).as_py():
        return None
    if _TOTAL_LABEL.fullmatch(label) and all(is_value(cell) or cell in MISSING_WORDS for _, cell in rest):
        stands_out = len(filled) < len(table.cells) or all(map(is_value, spread(above, 20)))
        return "a total" if stands_out or any(_is_sum(table, name, row) for name, _ in rest) else None
    if not rest and len(table.names) > 1 and (_FOOTNOTE.match(label) or _follows_gap(table, row)):
        return "a note"
    return None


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


def _is_sum(table: Table, name: str, row: int) -> bool:
    try:
        values = read_numbers(table.column(name)).values
    except InputError:
        return False
    above = values[:row][np.isfinite(values[:row])]
    with np.errstate(over="ignore", invalid="ignore"):
        return np.count_nonzero(above) > 1 and bool(np.isclose(above.sum(), values[row], rtol=1e-4, atol=0))


def _refuse_ragged(ragged: Mapping[int, int], table: Table, width: int, request: Request) -> None:
    lines = table.rows.lines[np.isin(table.rows.lines, list(ragged))].tolist()
    problems: list[Problem] = []
    for line in lines[:_MOST_RAGGED_NAMED]:
        message = (
            f"this row has {counted(ragged[line], 'cell')}, but the table has {counted(width, 'column')}"
        )
        if line == lines[:_MOST_RAGGED_NAMED][-1] and len(lines) > _MOST_RAGGED_NAMED:
            message += f" (and {counted(len(lines) - _MOST_RAGGED_NAMED, 'more row')} of a wrong length)"
        if len(lines) == len(table) > 1:
            mend = (
                "if the header is short of names, list them all under `columns` and pass it with `skip_rows`"
            )
        elif ragged[line] > width:
            mend = "put quotes around a value that holds the separator, or remove the extra cell"
        else:
            mend = "complete the row, with a blank cell for each missing value, or remove it"
        problems.extend(request.error(message, mend, line).problems)
    if problems:
        raise InputError(*problems)
