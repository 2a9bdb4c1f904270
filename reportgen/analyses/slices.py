"""Metrics for each value of the columns that the spec names."""

from __future__ import annotations

import math
from collections.abc import Iterator
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.analyses.definition import ModelContext, analysis
from reportgen.records import Estimate, Record, estimate_rows

if TYPE_CHECKING:
    from reportgen.data.dataset import CodedColumn


class Slice(Record):
    rows: int
    metrics: dict[str, Estimate]
    p_value: float | None = None
    """Tests whether the primary metric is worse here than on the other rows; not adjusted."""


Slices = dict[str, dict[str, Slice]]
"""By column, then by value."""


def _table(slices: Slices) -> Iterator[dict[str, Any]]:
    for column, by_value in slices.items():
        for value, part in by_value.items():
            for row in estimate_rows(part.metrics):
                yield {"column": column, "slice": value, "rows": part.rows, **row}


@analysis(Slices, title="Slices", with_baseline=True, table=_table)
def slices(model: ModelContext) -> Slices:
    return {column.column: _by_value(model, column) for column in model.dataset.slices}


def _by_value(model: ModelContext, column: CodedColumn) -> dict[str, Slice]:
    codes, primary = column.codes[model.design.rows], model.metrics[0]
    found = {}
    for code, value in enumerate(column.names):
        inside = codes == code
        if not inside.any():
            continue
        metrics = model.estimates(model.metrics, np.flatnonzero(inside))
        p_value = None
        if not inside.all() and not model.is_baseline:
            rest = model.estimates([primary], np.flatnonzero(~inside))
            p_value = _p_no_worse(model, metrics[primary.name], rest[primary.name])
        rows = np.count_nonzero(np.bincount(model.design.rows[inside]))
        found[value] = Slice(rows=rows, metrics=metrics, p_value=p_value)
    return found


def _p_no_worse(model: ModelContext, part: Estimate, rest: Estimate) -> float | None:
    """One-sided, with each variance recovered from the interval's end that faces the other value.

    That is Newcombe's square-and-add method for a difference, so the test allows for folds, groups and
    time exactly as the two intervals do.
    """
    if part.value is None or part.low is None or part.high is None:
        return None
    if rest.value is None or rest.low is None or rest.high is None:
        return None
    if part.value < rest.value:
        margin = math.hypot(part.high - part.value, rest.value - rest.low)
    else:
        margin = math.hypot(part.value - part.low, rest.high - rest.value)
    if margin == 0:
        return None
    normal = NormalDist()
    advantage = model.metrics[0].merit(part.value) - model.metrics[0].merit(rest.value)
    return normal.cdf(advantage / margin * normal.inv_cdf((1 + model.design.confidence) / 2))
