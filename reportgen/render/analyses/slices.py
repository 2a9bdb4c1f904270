"""A table for each sliced column."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from reportgen.analyses.slices import Slice, Slices
from reportgen.render import marks
from reportgen.render.analyses.views import view
from reportgen.render.context import ModelViewContext, approximation, count_cell, estimate_cell
from reportgen.render.parts import Cell, Column, Footnotes, Table
from reportgen.text.numbers import format_p_value

MOST_SLICES = 16
_SLICE_METRICS = 3


@view(Slices, order=10)
def slice_tables(slices: Slices, context: ModelViewContext) -> Iterator[Table]:
    for column, by_value in slices.items():
        if by_value:
            yield _table(context, column, by_value)


def _table(context: ModelViewContext, column: str, slices: Mapping[str, Slice]) -> Table:
    dataset, model, style, notes = context.dataset, context.model, context.style, Footnotes()
    shown = list(slices)
    if len(shown) > MOST_SLICES:
        shown.sort(key=lambda value: (1 if (p := slices[value].p_value) is None else p, -slices[value].rows))
        del shown[MOST_SLICES:]
    metrics = [name for name in dataset.metrics if all(name in slices[value].metrics for value in shown)]
    metrics.sort(key=lambda name: model.metrics[name].value is None)
    del metrics[_SLICE_METRICS:]
    overall = model.metrics[metrics[0]].value
    firsts = [slices[value].metrics[metrics[0]] for value in shown]
    scale = marks.Scale.around([overall, *(x for e in firsts for x in (e.value, e.low, e.high))], 70)
    rows = []
    for value, first in zip(shown, firsts, strict=True):
        part = slices[value]
        cells = [estimate_cell(part.metrics[name], dataset.metrics[name], notes) for name in metrics]
        cells.insert(
            1, Cell(mark=marks.interval(scale, style, first.value, (first.low, first.high), overall))
        )
        p_value = Cell(format_p_value(part.p_value), order=part.p_value)
        rows.append([Cell(value), count_cell(part.rows), cells[0], cells[1], p_value, *cells[2:]])
    heads = [context.metric_column(name) for name in metrics]
    heads[1:1] = [Column("", "picture", ends=scale.ends), Column("p-value", "number")]
    reading = (
        f"Values over their {context.level} intervals."
        f"{approximation(firsts)} A small p-value (unadjusted) means worse than the other rows."
    )
    if len(shown) < len(slices):
        which = "largest" if slices[shown[0]].p_value is None else "weakest"
        reading += f" The {len(shown)} {which} of {len(slices):,} slices are shown; results.json has all."
    columns = [Column(column), Column("Rows", "number"), *heads]
    reading += f" Means over the {len(model.runs)} runs." * bool(model.runs)
    reading += f" {context.test_conditions([model])}"
    key = ["The upright line is the value on all rows."]
    return Table(f"Slices by {column}", reading, columns, rows, notes.lines(), key=key)
