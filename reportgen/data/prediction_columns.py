"""The columns that hold a model's ready predictions, in the dataset's table or joined from another file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.data.cells.text import folded, match_names
from reportgen.data.context import LoadContext
from reportgen.data.dataset import CodedColumn
from reportgen.data.files.request import ReadRequest
from reportgen.data.join import join_positions
from reportgen.data.roles import Roles, find_column
from reportgen.data.sources import prediction_columns, read_source, score_columns
from reportgen.data.table import Mask, RawColumn, RawTable
from reportgen.results import Source
from reportgen.spec.model import ThresholdSpec
from reportgen.spec.tree import KeyPath


@dataclass(frozen=True, eq=False)
class PredictionColumns:
    """One model's prediction columns, aligned with the dataset's rows."""

    model: str
    columns: Mapping[KeyPath, RawColumn]
    """By their keys under `predictions`."""
    needed: Mask
    """The rows that need a prediction. The others are filled with 0 and must never be scored."""
    source: Source | None = None

    def keys(self, *keys: str | int) -> KeyPath:
        return _keys(self.model, *keys)

    @property
    def scores(self) -> dict[str, RawColumn]:
        """By class, as the spec names it."""
        return {str(keys[1]): column for keys, column in self.columns.items() if keys[0] == "scores"}


def find_predictions(
    context: LoadContext,
    models: list[str],
    table: RawTable,
    whole: RawTable,
    roles: Roles,
    parts: CodedColumn | None,
) -> list[PredictionColumns]:
    """The columns of each model with ready predictions. `whole` is the table before rows were dropped."""

    def columns_of(model: str) -> PredictionColumns:
        needed = _rows_to_predict(context, model, parts, len(table))
        if not context.ready[model].path:
            return PredictionColumns(model, _columns(context, model, table), needed)
        name = _id_column(context, model, roles)
        ids, all_ids = (replace(each.column(name), markers=()) for each in (table, whole))
        return _joined(context, model, ids, all_ids, needed)

    found = (context.attempt(columns_of, model) for model in models if model in context.ready)
    return [ready for ready in found if ready]


def check_prediction_columns(context: LoadContext, table: RawTable) -> None:
    """Check the column names without knowing the task. With several datasets, a model may not apply."""
    for model, predictions in context.ready.items():
        if not predictions.path and len(context.spec_file.spec.datasets) == 1:
            context.attempt(_columns, context, model, table)


def models_by_column(context: LoadContext, table: RawTable) -> dict[str, str]:
    """Map each prediction column to its model, including models that do not run on this dataset."""
    return {
        name: model
        for model, spec in context.spec_file.spec.models.items()
        if spec.predictions and not spec.predictions.path
        for written in prediction_columns(spec.predictions).values()
        for name in ([written] if written in table.cells else match_names(written, table.names))
    }


def _rows_to_predict(context: LoadContext, model: str, parts: CodedColumn | None, rows: int) -> Mask:
    """With a predefined split, only test rows and rows that calibrate or tune need predictions."""
    if parts is None or "test" not in parts.names:
        return np.ones(rows, bool)
    needed = {"test"}
    spec = context.spec_file.spec
    is_tuned = isinstance(spec.models[model].threshold, ThresholdSpec) and spec.tuning.using != "test"
    if is_tuned or spec.models[model].calibrate != "none":
        needed.add("validation" if "validation" in parts.names else "train")
    return np.isin(parts.codes, [code for code, name in enumerate(parts.names) if name in needed])


def _id_column(context: LoadContext, model: str, roles: Roles) -> str:
    if not context.spec.id:
        message = f'predictions from another file are joined by id, and dataset "{context.name}" has none'
        context.report(_keys(model, "path"), message, "name its id column with `id`")
    if "id" not in roles.single:
        raise context.failure()
    return roles.single["id"]


def _joined(
    context: LoadContext, model: str, ids: RawColumn, all_ids: RawColumn, needed: Mask
) -> PredictionColumns:
    predictions = context.ready[model]
    key = predictions.id or ids.name
    numeric = frozenset(score_columns([predictions]) - {folded(key), folded(predictions.label or "")})
    request = ReadRequest("", predictions, (key, *prediction_columns(predictions).values()), True, numeric)
    role = f"predictions of {model}"
    table, source = read_source(context, _keys(model, "path"), predictions.path or "", request, role)
    id_column = context.attempt(find_column, context, table, _keys(model, "id"), key)
    columns = _columns(context, model, table)
    if id_column is None:
        raise context.failure()
    positions = join_positions(ids, all_ids, table.column(id_column), needed)
    rows = table.rows.take(positions.fill_null(0).to_numpy())
    aligned = {
        keys: replace(each, cells=each.cells.take(positions), rows=rows) for keys, each in columns.items()
    }
    return PredictionColumns(model, aligned, needed, source)


def _keys(model: str, *keys: str | int) -> KeyPath:
    return ("models", model, "predictions", *keys)


def _columns(context: LoadContext, model: str, table: RawTable) -> dict[KeyPath, RawColumn]:
    found = {
        keys: context.attempt(find_column, context, table, _keys(model, *keys), written)
        for keys, written in prediction_columns(context.ready[model]).items()
    }
    if None in found.values():
        raise context.failure()
    return {keys: table.column(name) for keys, name in found.items() if name}
