"""Tables of metrics on parts of the test rows, with the models one under another in each part."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from reportgen.render.context import count_cell, estimate_cell, estimate_note, in_even_groups
from reportgen.render.parts import Cell, Column, Footnotes, Table
from reportgen.render.table_layout import fits_page
from reportgen.results import Estimate, MetricInfo
from reportgen.text.english import counted

Notes = Sequence[str | None]


@dataclass(frozen=True)
class Band:
    """A slice or a period, or a summary of them, which has no count of rows."""

    name: str
    cells: Mapping[str, Sequence[tuple[Cell, Notes]]]
    """For each model, a cell for each column, with the texts of its footnotes."""
    rows: int | None = None
    positives: int | None = None


def noted_cell(estimate: Estimate, info: MetricInfo, *notes: str | None) -> tuple[Cell, Notes]:
    return estimate_cell(estimate, info, Footnotes()), [estimate_note(estimate), *notes]


def banded_tables(
    title: str,
    reading: str,
    head: str,
    columns: Sequence[Column],
    bands: Sequence[Band],
) -> Iterator[Table]:
    """As few tables as hold all the columns."""
    tables: list[Table] = []
    for count in range(1, len(columns) + 1):
        groups = in_even_groups(range(len(columns)), -(-len(columns) // count))
        tables = [_table(title, reading, head, columns, bands, places) for places in groups]
        if all(map(fits_page, tables)) or len(columns) <= 3 * count:
            break
    yield tables[0]
    yield from (replace(each, title=f"{title}, further metrics", reading="") for each in tables[1:])


def _table(
    title: str,
    reading: str,
    head: str,
    columns: Sequence[Column],
    bands: Sequence[Band],
    places: Sequence[int],
) -> Table:
    notes, rows = Footnotes(), []

    def noted(cells: Sequence[tuple[Cell, Notes]]) -> list[Cell]:
        return [replace(cells[at][0], notes=notes.letters(cells[at][1])) for at in places]

    shown = [columns[at] for at in places]
    has_positives = any(band.positives is not None for band in bands)
    if len(models := list(bands[0].cells)) == 1:
        for band in bands:
            positives = f"{band.positives:,} pos." if band.positives is not None else ""
            size = Cell() if band.rows is None else count_cell(band.rows, positives)
            name = Cell(band.name, style="leader" if band.rows is None else "")
            rows.append([name, size, *noted(band.cells[models[0]])])
        shown[:0] = [Column(head), Column("Rows", "number", "positive" if has_positives else "")]
        reading = f"For {models[0]}. {reading}"
    else:
        for band in bands:
            rows.append([Cell(band.name, _size(band), "band")])
            rows += [[Cell(model), *noted(cells)] for model, cells in band.cells.items()]
        shown.insert(0, Column("Model"))
    is_sortable = len(models) == 1 and all(band.rows is not None for band in bands)
    style = "sliced" if is_sortable else "sliced unsorted"
    return Table(title, reading, shown, rows, notes.lines(), style=style)


def _size(band: Band) -> str:
    if band.rows is None:
        return ""
    return counted(band.rows, "row") + (
        f", {band.positives:,} positive" if band.positives is not None else ""
    )
