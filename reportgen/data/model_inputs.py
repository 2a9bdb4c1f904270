"""The table that each saved model is given: the columns that it names, in pandas' own types."""

from __future__ import annotations

import re
from collections.abc import Sequence

import pandas as pd

from reportgen.data.cells.text import match_names
from reportgen.data.context import LoadContext
from reportgen.data.dataset import ModelInput
from reportgen.data.plain import plain_column
from reportgen.data.roles import Roles
from reportgen.data.table import RawTable
from reportgen.errors import listing, suggestion


def match_inputs(context: LoadContext, table: RawTable, roles: Roles) -> dict[str, dict[str, str] | None]:
    """By model, the table's name for each of the model's; None for one that takes the dataset's features."""
    wanted = {model: each.columns for model, each in context.signatures.items() if model in context.models}
    return {
        model: (names and _match(context, table, roles, model, names)) or None
        for model, names in wanted.items()
    }


def _match(
    context: LoadContext, table: RawTable, roles: Roles, model: str, names: Sequence[str]
) -> dict[str, str]:
    # LightGBM and ONNX converters put an underscore for each character that they dislike.
    respelt = {_as_identifier(name): name for name in table.names}
    found = {
        name: next(iter(match_names(name, table.names)), respelt.get(_as_identifier(name))) for name in names
    }
    keys, file = ("models", model, "file"), table.rows.files[0]
    if missing := [name for name, column in found.items() if column is None]:
        nearest = suggestion(missing[0], set(table.names) - set(found.values()))
        hint = (
            f"rename the data's column ({nearest})"
            if nearest.endswith("?")
            else "add what is missing to the data"
        )
        context.report(keys, f"the model needs {listing(missing)}, but {file} has no such column", hint)
    if (target := roles.single.get("target")) in found.values():
        context.report(
            keys, f'the model takes the target, "{target}", as an input', "check `target` and the file"
        )
    return {name: column for name, column in found.items() if column}


def _as_identifier(name: str) -> str:
    return re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or name


def read_inputs(
    table: RawTable, inputs: dict[str, dict[str, str] | None], features: Sequence[str]
) -> dict[str, ModelInput]:
    named = {model: names or dict(zip(features, features, strict=True)) for model, names in inputs.items()}
    needed = dict.fromkeys(column for names in named.values() for column in names.values())
    columns = {name: plain_column(table.column(name)) for name in needed}
    return {
        model: ModelInput(
            pd.DataFrame({name: columns[column] for name, column in names.items()}, copy=False),
            tuple(names.values()),
        )
        for model, names in named.items()
    }
