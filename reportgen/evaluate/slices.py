"""Metrics for each value of the columns that the spec names."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from reportgen.data.dataset import CodedColumn
from reportgen.evaluate.study import Study
from reportgen.inference import estimate
from reportgen.metrics.arrays import Array
from reportgen.metrics.definition import Metric
from reportgen.results import Estimate, Slice


def slices(study: Study, model: str) -> dict[str, dict[str, Slice]]:
    return {column.column: _by_value(study, model, column) for column in study.dataset.slices}


def _by_value(study: Study, model: str, column: CodedColumn) -> dict[str, Slice]:
    codes = column.codes[study.design.rows]
    found = {}
    for code, value in enumerate(column.names):
        inside = codes == code
        if not inside.any():
            continue
        metrics = _estimates(study, model, study.metrics, inside)
        p_value = None
        if not inside.all() and not study.is_baseline(model):
            rest = _estimates(study, model, study.metrics[:1], ~inside)
            p_value = _p_no_worse(study, metrics[study.primary.name], rest[study.primary.name])
        rows = np.count_nonzero(np.bincount(study.design.rows[inside]))
        found[value] = Slice(rows=rows, metrics=metrics, p_value=p_value)
    return found


def _estimates(study: Study, model: str, metrics: tuple[Metric, ...], chosen: Array) -> dict[str, Estimate]:
    entries = np.flatnonzero(chosen)
    return estimate(metrics, study.held_out[model].take(entries), study.design.take(entries))


def _p_no_worse(study: Study, part: Estimate, rest: Estimate) -> float | None:
    """One-sided, with each variance recovered from the interval's end that faces the other value.

    That is Newcombe's square-and-add method for a difference, and it follows whatever the split made
    of the two intervals.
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
    advantage = study.primary.merit(part.value) - study.primary.merit(rest.value)
    return normal.cdf(advantage / margin * normal.inv_cdf((1 + study.spec.confidence) / 2))
