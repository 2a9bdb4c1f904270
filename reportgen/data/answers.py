"""The columns that hold a model's ready predictions, in the dataset's table or joined from another file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.data.cells.text import flags, folded, is_null
from reportgen.data.context import Context, Keys
from reportgen.data.files.request import Request
from reportgen.data.roles import find_column
from reportgen.data.sources import prediction_columns, read_source, score_columns
from reportgen.data.table import Column, Mask, Table, counted
from reportgen.errors import InputError, Problem, listing
from reportgen.results import Source

_AS_TEXT = "ids match as text, so 007 is not 7"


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
    positions = _positions(ids, all_ids, table.column(id_column), needed)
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


def _positions(ids: Column, all_ids: Column, their_ids: Column, needed: Mask) -> pa.Array:
    """Each row's place in the file of predictions; null for a row that has no prediction and needs none."""
    for column, rows in ((ids, needed), (their_ids, True)):
        if (blank := is_null(column.text) & rows).any():
            raise column.fault(blank, "the id is missing", "give every row an id")
    both = pc.dictionary_encode(pa.chunked_array([*ids.text.chunks, *their_ids.text.chunks]), "encode")
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in both.chunks])
    ours, theirs = codes[: len(ids)], codes[len(ids) :]
    places = np.full(len(codes), -1)
    places[theirs] = np.arange(len(theirs))
    positions = places[ours]
    extra = np.bincount(ours, minlength=len(codes))[theirs] == 0
    if extra.any():
        extra &= ~flags(pc.is_in(their_ids.text, all_ids.text.combine_chunks()))
    our_file, their_file = ids.rows.files[-1], their_ids.rows.files[0]
    problems = [
        *_named(ids, _repeats(ours, needed), "more than one row for", "keep one row for each id"),
        *_named(their_ids, _repeats(theirs), "more than one row for", "keep one prediction for each id"),
        *_named(ids, needed & (positions < 0), f"no prediction in {their_file} for", f"add them; {_AS_TEXT}"),
        *_named(their_ids, extra, f"no row in {our_file} for", f"remove those predictions; {_AS_TEXT}"),
    ]
    if problems:
        raise InputError(*problems)
    return pa.array(positions, mask=positions < 0)


def _repeats(codes: NDArray[np.int32], among: Mask | None = None) -> Mask:
    """The rows whose code an earlier row has."""
    rows = np.arange(len(codes)) if among is None else np.flatnonzero(among)
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes[rows], rows)
    repeats = np.zeros(len(codes), bool)
    repeats[rows] = first[codes[rows]] != rows
    return repeats


def _named(ids: Column, faulty: Mask, complaint: str, mend: str) -> list[Problem]:
    if not faulty.any():
        return []
    names = pc.unique(ids.text.filter(pa.array(faulty)))
    shown = listing(names[:6].to_pylist()) + (", …" if len(names) > 6 else "")
    message = f'column "{ids.name}": {complaint} {counted(len(names), "id")}: {shown}'
    return [Problem(message, ids.rows.place(int(faulty.argmax())), mend)]
