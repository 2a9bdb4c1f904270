"""Metrics for each value of the columns that the spec names."""

from __future__ import annotations

import math
from collections.abc import Iterator
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.analyses.definition import ModelContext, analysis
from reportgen.analyses.fairness import compared
from reportgen.metrics.arrays import Array
from reportgen.metrics.catalogue import make_metric
from reportgen.metrics.definition import Metric
from reportgen.records import Estimate, Record, estimate_rows

if TYPE_CHECKING:
    from reportgen.data.dataset import Slicing
    from reportgen.inference.misfit import MisfitTest

# A smaller shortfall, as a share of the value on the other rows, is no weakness.
MIN_SHORTFALL = 0.01
# A misfit that makes up less of a slice's squared error is no fault.
MIN_MISFIT = 0.01


class Weakness(Record):
    """The metric on which a slice falls furthest behind the other rows."""

    metric: str
    value: float
    elsewhere: float
    p_value: float
    """One-sided, and adjusted for the number of metrics but not of slices."""
    misfit_p_value: float | None = None
    """Tests whether the model's scores or values mean the same here as on all rows. None without either."""
    misfit_share: float | None = None
    """How much of the slice's squared error a correction of its own would remove."""


class Slice(Record):
    rows: int
    positives: int | None = None
    """With two classes, how many of the rows are positive."""
    required: bool = False
    """A requirement on this model, or on the leader, covers the slice. The report then always shows it."""
    metrics: dict[str, Estimate]
    p_value: float | None = None
    """Tests whether the primary metric is worse here than on the other rows; not adjusted."""
    weakness: Weakness | None = None
    """Where some metric is significantly worse here than on the other rows."""


Slices = dict[str, dict[str, Slice]]
"""By column, then by value."""


def _table(slices: Slices) -> Iterator[dict[str, Any]]:
    for column, by_value in slices.items():
        for value, part in by_value.items():
            for row in estimate_rows(part.metrics):
                yield {
                    "column": column,
                    "slice": value,
                    "rows": part.rows,
                    "positives": part.positives,
                    **row,
                }


def _summary(slices: Slices) -> dict[str, list[str]]:
    """Only which slices there are: `diff` judges their metrics against their intervals."""
    return {column: list(by_value) for column, by_value in slices.items()}


@analysis(Slices, title="Slices", with_baseline=True, table=_table, summary=_summary)
def slices(model: ModelContext) -> Slices:
    if not model.dataset.slices:
        return {}
    from reportgen.inference.misfit import MisfitTest

    has_outputs = model.sample.scores is not None or not model.dataset.task.has_classes
    misfit = MisfitTest(model.sample, model.design) if has_outputs else None
    return {column.column: _by_value(model, column, misfit) for column in model.dataset.slices}


def _by_value(model: ModelContext, column: Slicing, misfit: MisfitTest | None) -> dict[str, Slice]:
    codes, found = column.codes[model.design.rows], {}
    known = compared(model, column)
    required = model.predictions.name in column.required_of
    required |= None in column.required_of and not model.is_baseline
    for code, value in enumerate(column.names):
        inside = codes == code
        if not inside.any():
            continue
        if known:
            metrics = {metric.name: known[metric.name].groups[value] for metric in model.metrics}
        else:
            metrics = model.estimates(model.metrics, np.flatnonzero(inside))
        p_value = weakness = None
        if not inside.all() and not model.is_baseline:
            p_value, weakness = _against_the_rest(model, inside, metrics, misfit)
        rows, positives = count_rows(model, inside)
        found[value] = Slice(
            rows=rows,
            positives=positives,
            required=required,
            metrics=metrics,
            p_value=p_value,
            weakness=weakness,
        )
    return found


def count_rows(model: ModelContext, entries: Array) -> tuple[int, int | None]:
    """The rows among these entries, and the positive ones. A row that several repeats test counts once."""
    dataset, rows = model.dataset, np.flatnonzero(np.bincount(model.design.rows[entries]))
    if not dataset.task.has_threshold:
        return len(rows), None
    return len(rows), int(np.count_nonzero(dataset.truth[rows] == dataset.positive))


def _against_the_rest(
    model: ModelContext, inside: Array, reported: dict[str, Estimate], misfit: MisfitTest | None
) -> tuple[float | None, Weakness | None]:
    """The primary metric's p-value, and the slice's weakness on any metric."""
    entries, metrics = np.flatnonzero(inside), _watched(model)
    own = reported | model.estimates(metrics[len(model.metrics) :], entries)
    overall, share = model.values(metrics), float(inside.mean())
    # Intervals on the other rows are costly, and needless for a metric that is not even near its limit.
    tested = [metrics[0], *(m for m in metrics[1:] if _may_be_worse(m, own[m.name], overall[m.name], share))]
    rest = model.estimates(tested, np.flatnonzero(~inside))
    p_values = {each.name: _p_no_worse(each, own[each.name], rest[each.name], model) for each in tested}
    # Selecting fewer rows is not doing worse on them.
    neutral = [each.name for each in tested if each.definition.name == "selection_rate"]
    weak, level = [], 1 - model.design.confidence
    for name, p_value in p_values.items():
        value, elsewhere = own[name].best_value, rest[name].best_value
        if p_value is None or value is None or elsewhere is None or name in neutral:
            continue
        adjusted = p_value * len(metrics)
        if adjusted < level and abs(value - elsewhere) >= MIN_SHORTFALL * abs(elsewhere):
            weak.append(Weakness(metric=name, value=value, elsewhere=elsewhere, p_value=adjusted))
    found = misfit.of(entries) if weak and misfit else None
    if found is None or found.p_value >= level or found.share < MIN_MISFIT:
        # Recall and specificity differ wherever the class shares do, so unless the spec lists them they
        # count only beside a misfit.
        weak = [each for each in weak if each.metric in reported]
    weakness = min(weak, key=lambda each: each.p_value, default=None)
    if weakness and found:
        weakness = weakness.model_copy(update={"misfit_p_value": found.p_value, "misfit_share": found.share})
    return p_values[metrics[0].name], weakness


def _watched(model: ModelContext) -> list[Metric]:
    """The spec's metrics, then those that show a threshold which suits only some of the rows."""
    has_labels = model.dataset.task.has_threshold and model.sample.predicted is not None
    listed = {name for metric in model.metrics for name in (metric.name, metric.definition.name)}
    further = [make_metric(name) for name in ("recall", "specificity") if has_labels and name not in listed]
    return [*model.metrics, *further]


def _may_be_worse(metric: Metric, part: Estimate, overall: float | None, share: float) -> bool:
    """Whether the other rows' value, guessed from the overall one, is well towards the interval's end."""
    if part.value is None or part.low is None or part.high is None or overall is None:
        return False
    elsewhere = part.value + (overall - part.value) / (1 - share)
    reach = part.high - part.value if elsewhere > part.value else part.value - part.low
    return metric.merit(elsewhere) > metric.merit(part.value) and abs(elsewhere - part.value) > reach / 2


def _p_no_worse(metric: Metric, part: Estimate, rest: Estimate, model: ModelContext) -> float | None:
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
    advantage = metric.merit(part.value) - metric.merit(rest.value)
    return normal.cdf(advantage / margin * normal.inv_cdf((1 + model.design.confidence) / 2))
