"""The columns that hold a model's ready predictions, in the dataset's table or joined from another file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.cells.text import folded, is_null
from reportgen.data.context import Context, Keys
from reportgen.data.files.request import Request
from reportgen.data.roles import find_column
from reportgen.data.sources import prediction_columns, read_source, score_columns
from reportgen.data.table import Column, Mask, Table, counted
from reportgen.errors import InputError, Problem, listing
from reportgen.results import Source


@dataclass(frozen=True, eq=False)
class Answers:
    """One model's columns, row for row with the dataset."""

    model: str
    columns: Mapping[Keys, Column]
    """By their keys under `predictions`."""
    needed: Mask
    """The rows that must have an answer. Training rows need none."""
    source: Source | None = None

    def keys(self, *keys: str | int) -> Keys:
        return _keys(self.model, *keys)

    @property
    def scores(self) -> dict[str, Column]:
        """By class, as the spec names it."""
        return {str(keys[1]): column for keys, column in self.columns.items() if keys[0] == "scores"}


def own_answers(context: Context, model: str, table: Table, needed: Mask) -> Answers:
    return Answers(model, _columns(context, model, table), needed)


def joined_answers(context: Context, model: str, ids: Column, all_ids: Column, needed: Mask) -> Answers:
    """`ids` are those of the rows that remain; `all_ids` include the rows that were dropped."""
    predictions = context.ready[model]
    key = predictions.id or ids.name
    numeric = frozenset(score_columns([predictions]) - {folded(key), folded(predictions.label or "")})
    request = Request("", predictions, (key, *prediction_columns(predictions).values()), True, numeric)
    role = f"predictions of {model}"
    table, source = read_source(context, _keys(model, "path"), predictions.path or "", request, role)
    id_column = context.attempt(find_column, context, table, _keys(model, "id"), key)
    columns = _columns(context, model, table)
    if id_column is None:
        raise context.failure()
    their_ids = table.column(id_column)
    positions = pc.index_in(ids.text, their_ids.text.combine_chunks(), skip_nulls=True)
    unanswered = is_null(positions) & needed
    extra = is_null(pc.index_in(their_ids.text, all_ids.text.combine_chunks())) & ~is_null(their_ids.text)
    problems = [
        *_check_ids(ids),
        *_check_ids(their_ids),
        *_named(ids, unanswered, f"no prediction in {table.rows.files[0]} for", "predict every row"),
        *_named(their_ids, extra, f"no row in {ids.rows.files[0]} for", "remove those predictions"),
    ]
    if problems:
        raise InputError(*problems)
    rows = table.rows.take(positions.fill_null(0).to_numpy())
    aligned = {
        keys: replace(each, cells=each.cells.take(positions), rows=rows) for keys, each in columns.items()
    }
    return Answers(model, aligned, needed, source)


def _keys(model: str, *keys: str | int) -> Keys:
    return ("models", model, "predictions", *keys)


def _columns(context: Context, model: str, table: Table) -> dict[Keys, Column]:
    found = {
        keys: context.attempt(find_column, context, table, _keys(model, *keys), typed)
        for keys, typed in prediction_columns(context.ready[model]).items()
    }
    if None in found.values():
        raise context.failure()
    return {keys: table.column(name) for keys, name in found.items() if name}


def _check_ids(ids: Column) -> list[Problem]:
    if (blank := is_null(ids.text)).any():
        return [*ids.fault(blank, "the id is missing", "give every row an id").problems]
    first_rows = pc.index_in(ids.text, ids.text.combine_chunks()).to_numpy()
    return _named(ids, first_rows != np.arange(len(ids)), "more than one row for", "keep one row for each id")


def _named(ids: Column, faulty: Mask, complaint: str, mend: str) -> list[Problem]:
    if not faulty.any():
        return []
    names = pc.unique(ids.text.filter(pa.array(faulty)))
    shown = listing(names[:6].to_pylist()) + (", …" if len(names) > 6 else "")
    message = f'column "{ids.name}": {complaint} {counted(len(names), "id")}: {shown}'
    return [
        Problem(message, ids.rows.place(int(faulty.argmax())), f"{mend}; ids match as text, so 007 is not 7")
    ]
