"""Whether a target holds classes or values."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from reportgen.data.cells.numbers import ParsedNumbers, may_hold_numbers, read_numbers, require_finite
from reportgen.data.cells.text import folded
from reportgen.data.context import LoadContext
from reportgen.data.files.builtin import BUILTINS
from reportgen.data.table import RawColumn
from reportgen.metrics.catalogue import DEFINITIONS
from reportgen.spec.model import MetricSpec

MOST_INFERRED_CLASSES = 20
_INVALID_HINT = "correct the cell, or drop such rows with `missing: [{}]`"


def target_values(context: LoadContext, column: RawColumn) -> NDArray[np.float64] | None:
    """The target's numbers if the task is regression, and else None."""
    spec = context.spec
    if spec.task in ("binary", "multiclass") or (spec.task is None and (spec.positive or spec.labels)):
        return None
    if spec.task is None and folded(column.name) in map(folded, spec.categorical):
        return None
    builtin = BUILTINS.get(spec.builtin or "")
    if builtin and spec.task is None and column.name == builtin.target:
        return read_numbers(column).values if builtin.is_regression else None
    if spec.task is None and (spec.relabel or not may_hold_numbers(column)):
        return None
    numbers = read_numbers(column)
    if spec.task is None and not _is_regression(context, numbers):
        return None
    if numbers.share < 0.5 and numbers.invalid.any():
        hint = "name a column of numbers, or leave out `task: regression`"
        raise column.error(numbers.invalid, "the task is regression, but {} is not a number", hint)
    context.remark(column.name, numbers.remarks)
    return require_finite(column, numbers, _INVALID_HINT)


def _is_regression(context: LoadContext, numbers: ParsedNumbers) -> bool:
    values = np.unique(numbers.values[~np.isnan(numbers.values)])
    if numbers.share <= 0.5 or len(values) == 2:
        return False
    many = len(values) > MOST_INFERRED_CLASSES
    fractions = bool((values != np.floor(values)).any())
    if many and fractions:
        return True  # no model makes classes of these; the plan will say that it does not suit them
    if settled := _named_task(context):
        return settled == "regression"
    return many or fractions


def _named_task(context: LoadContext) -> str | None:
    """The one kind of task that the models, or else the metrics, leave."""
    spec = context.spec_file.spec
    models = context.models
    own_models = [tasks for name, tasks in models.items() if spec.models[name].datasets]
    for named in (own_models, list(models.values()), [_metric_tasks(metric) for metric in spec.metrics]):
        only = {task for tasks in named if len(tasks) == 1 for task in tasks}
        if len(only) == 1:
            return only.pop()
    return None


def _metric_tasks(metric: MetricSpec) -> frozenset[str]:
    if definition := DEFINITIONS.get(metric.type or metric.name):
        return frozenset(task if task == "regression" else "classification" for task in definition.tasks)
    if metric.needs:
        return frozenset({"regression" if metric.needs == "values" else "classification"})
    return frozenset()
