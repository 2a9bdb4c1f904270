"""From a dataset's keys in the spec to a Dataset."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.data.answers import answer_columns, check_answer_names, find_answers
from reportgen.data.context import Context
from reportgen.data.dataset import Dataset
from reportgen.data.features import Features, choose_features, stated_kind
from reportgen.data.roles import match_roles, request_for, with_markers
from reportgen.data.rows import Kept, complete_rows, rows_with_target
from reportgen.data.slices import read_slices
from reportgen.data.sources import read_input
from reportgen.data.structure import read_groups, read_parts, read_timeline, read_weights
from reportgen.data.table import Column
from reportgen.data.target import read_target
from reportgen.spec import SpecFile

Read = TypeVar("Read")

_WRONG_KIND_HINTS = {
    "regression": "give `value`, or set the dataset's `task` to binary or multiclass",
    "classification": "give `label`, `score` or `scores`, or set `task: regression` on the dataset",
}


def load_dataset(spec_file: SpecFile, name: str, model_tasks: Mapping[str, frozenset[str]]) -> Dataset:
    """Read one dataset of the spec, or raise InputError with all of its problems.

    `model_tasks` says which of "classification" and "regression" each trained model can do.
    """
    context = Context(spec_file, name, model_tasks)
    dataset = context.attempt(_load, context)
    if dataset is None or context.problems:
        raise context.failure()
    pa.default_memory_pool().release_unused()  # Arrow keeps the cells' memory, where NumPy cannot use it
    return dataset


def _load(context: Context) -> Dataset:
    read = read_input(context, request_for(context))
    whole = with_markers(context, read.table)
    roles = match_roles(context, whole)
    names_are_right = not context.problems
    kept = context.attempt(rows_with_target, context, whole, roles)
    if kept is None:
        check_answer_names(context, whole)
        raise context.failure()
    models = _suited_models(context, kept)
    features = Features({}, {})
    if names_are_right:  # or else a column whose name is misspelt under `drop` would be blamed for its cells
        is_trained = any(model not in context.ready for model in models)
        features = choose_features(context, kept.table, roles, answer_columns(context, whole), is_trained)
    if context.spec.drop_incomplete:
        kept, features = complete_rows(context, kept, features)
    table = kept.table

    def role(name: str, reader: Callable[[Context, Column], Read]) -> Read | None:
        column = roles.single.get(name)
        return context.attempt(reader, context, table.column(column)) if column else None

    parts = read.parts(table.rows) or role("split", lambda _, column: read_parts(column))
    answers = find_answers(context, models, table, whole, roles, parts)
    target = context.attempt(read_target, context, kept, answers)
    weights = role("weight", read_weights)
    groups = role("group", read_groups)
    times = role("time", read_timeline)
    slices = [
        context.attempt(read_slices, context, table.column(name), stated_kind(roles, name))
        for name in roles.slices
    ]
    if target is None:
        raise context.failure()
    columns = {name: feature.values for name, feature in features.typed.items()}
    return Dataset(
        name=context.name,
        task=target.task,
        target=roles.single["target"],
        truth=target.truth,
        features=pd.DataFrame(columns, index=pd.RangeIndex(len(table))),
        kinds={name: feature.kind for name, feature in features.typed.items()},
        row_numbers=table.rows.numbers,
        labels=target.labels,
        positive=target.positive,
        weights=weights,
        groups=groups,
        times=times,
        parts=parts,
        slices=tuple(each for each in slices if each),
        ready=target.ready,
        sources=(*read.sources, *(each.source for each in answers if each.source)),
        sha256=read.sha256,
        rows_dropped=len(whole) - len(table),
        left_out=features.left_out,
        decisions=tuple(context.decisions),
        notes=tuple(dict.fromkeys(context.notes)),
    )


def _suited_models(context: Context, kept: Kept) -> list[str]:
    """Ready predictions of the wrong kind are a mistake, unless they can be meant for another dataset."""
    spec = context.spec_file.spec
    kind = "regression" if isinstance(kept.truth, np.ndarray) else "classification"
    suited = [model for model, tasks in context.models.items() if kind in tasks]
    for model in context.ready:
        if model not in suited and (spec.models[model].datasets or len(spec.datasets) == 1):
            message = f'these predictions do not suit dataset "{context.name}", whose task is {kind}'
            context.report(("models", model, "predictions"), message, _WRONG_KIND_HINTS[kind])
    return suited
