"""Gaps and ratios between the groups of a protected column, and whether a model is given that column."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.analyses.definition import ModelContext, analysis
from reportgen.metrics.catalogue import make_metric
from reportgen.metrics.definition import Metric
from reportgen.records import Estimate, Record

if TYPE_CHECKING:
    from reportgen.data.dataset import Slicing
    from reportgen.inference import Design
    from reportgen.inference.gaps import Bounded
    from reportgen.metrics.sample import Sample

RATES = ("selection_rate", "recall", "fpr")
# A group is too small to judge below this many test rows, or this many of those that the metric rests on.
MIN_ROWS = 30
MIN_CASES = 10


class Disparity(Record):
    """How one metric differs between the groups of one column."""

    title: str
    gap: float | None
    """The highest value less the lowest."""
    gap_low: float | None = None
    gap_high: float | None = None
    ratio: float | None
    """The lowest value over the highest. None for a metric that can be negative, and where all are 0."""
    ratio_low: float | None = None
    ratio_high: float | None = None
    lowest: str | None = None
    highest: str | None = None
    reason: str | None = None
    """Why the gap or its interval is missing."""
    groups: dict[str, Estimate]
    """Every group of the dataset. One without a value is not in the gap."""
    too_small: list[str] = []
    """They count in the gap all the same, since leaving them out could hide one."""
    left_out: str | None = None
    """The slice of rows whose group is missing, where that is too small or has no value."""

    @property
    def without_value(self) -> list[str]:
        return [name for name, each in self.groups.items() if each.value is None and name != self.left_out]


Fairness = dict[str, dict[str, Disparity]]
"""By column, then by metric."""


class ProtectedInputs(Record):
    columns: list[str]
    used: list[str] | None
    """Those of them that the model is given. None for ready predictions, whose inputs are unknown."""


def _table(fairness: Fairness) -> Iterator[dict[str, Any]]:
    for column, by_metric in fairness.items():
        for metric, found in by_metric.items():
            yield {"column": column, "metric": metric, **found.model_dump(exclude={"title", "groups"})}


def _summary(fairness: Fairness) -> dict[str, list[str]]:
    """Only the columns: `diff` judges their gaps against their intervals."""
    return {"columns": list(fairness)}


@analysis(Fairness, title="Fairness", with_baseline=True, table=_table, summary=_summary)
def fairness(model: ModelContext) -> Fairness | None:
    found = {slicing.column: compared(model, slicing) for slicing in model.dataset.slices}
    return {column: each for column, each in found.items() if each} or None


def compared(model: ModelContext, slicing: Slicing) -> dict[str, Disparity]:
    """Empty for a plain slice, and for the baseline unless a requirement names it."""
    if not slicing.has_gaps or (model.is_baseline and model.predictions.name not in slicing.required_of):
        return {}
    rates = {name: make_metric(name) for name in RATES if model.dataset.task.has_threshold}
    metrics = (rates | {metric.name: metric for metric in model.metrics}).values()
    samples = {metric: model.baseline_samples.get(metric.name, model.sample) for metric in metrics}
    # The slices take their estimates from here too.
    return model.design.cached(model.sample, slicing, lambda: disparities(samples, model.design, slicing))


@analysis(
    ProtectedInputs,
    title="Protected inputs",
    table=lambda record: (
        {"column": name, "is_input": None if record.used is None else name in record.used}
        for name in record.columns
    ),
    summary=lambda record: {"used": record.used},
)
def protected_inputs(model: ModelContext) -> ProtectedInputs | None:
    columns = list(dict.fromkeys(name for slicing in model.dataset.slices for name in slicing.protected))
    if not columns:
        return None
    predictions = model.predictions
    if predictions.kind == "ready":
        return ProtectedInputs(columns=columns, used=None)
    given = predictions.saved.columns if predictions.saved else predictions.features or model.dataset.kinds
    return ProtectedInputs(columns=columns, used=[name for name in columns if name in given])


def disparities(samples: Mapping[Metric, Sample], design: Design, slicing: Slicing) -> dict[str, Disparity]:
    """By name, for each metric on the sample that it scores."""
    codes = slicing.codes[design.rows]
    entries = {name: np.flatnonzero(codes == code) for code, name in enumerate(slicing.names)}
    designs = {name: design.take(each) for name, each in entries.items() if len(each)}
    # Metrics that score the same sample share its parts, which are then counted and sorted once.
    parts = {
        sample: {name: (sample.take(entries[name]), designs[name]) for name in designs}
        for sample in dict.fromkeys(samples.values())
    }
    return {metric.name: _disparity(metric, parts[sample], slicing) for metric, sample in samples.items()}


def _disparity(metric: Metric, parts: Mapping[str, tuple[Sample, Design]], slicing: Slicing) -> Disparity:
    from reportgen.inference import estimate
    from reportgen.inference.gaps import gap_bounds, level_for_all_pairs, ratio_bounds

    groups = dict.fromkeys(slicing.names, Estimate(value=None, reason="there are no test rows"))
    groups |= {name: estimate([metric], *part)[metric.name] for name, part in parts.items()}
    values = {name: each.value for name, each in groups.items() if each.value is not None}
    too_small = [name for name in values if _is_too_small(metric, *parts[name])]
    sample, design = next(iter(parts.values()))
    fields: dict[str, Any] = {"title": metric.title(sample.task), "groups": groups, "too_small": too_small}
    if (missing := slicing.missing) and (missing in too_small or missing not in values):
        fields["left_out"] = missing
        values.pop(missing, None)
    if len(values) < 2:
        reason = metric.why_unavailable(sample) or "fewer than two groups have a value"
        return Disparity(gap=None, ratio=None, reason=reason, **fields)

    lowest, *_, highest = sorted(values, key=values.__getitem__)
    has_ratio = metric.bounds(sample.task)[0] >= 0 and values[highest] > 0
    fields |= {"lowest": lowest, "highest": highest, "gap": values[highest] - values[lowest]}
    fields["ratio"] = values[lowest] / values[highest] if has_ratio else None
    level = level_for_all_pairs(design.confidence, len(values))
    plain = wide = _bounded({name: groups[name] for name in values})
    if level != design.confidence and len(plain) == len(values):
        at_level = {name: estimate([metric], parts[name][0], parts[name][1].at(level)) for name in values}
        wide = _bounded({name: found[metric.name] for name, found in at_level.items()})
    if lacking := [name for name in values if name not in wide]:
        return Disparity(reason=f"no interval, as the group {lacking[0]} has none", **fields)
    ends = list(plain.values()), list(wide.values())
    fields["gap_low"], fields["gap_high"] = gap_bounds(*ends)
    if has_ratio:
        fields["ratio_low"], fields["ratio_high"] = ratio_bounds(*ends)
    return Disparity(**fields)


def _bounded(estimates: Mapping[str, Estimate]) -> dict[str, Bounded]:
    from reportgen.inference.gaps import Bounded

    return {
        name: Bounded(each.value, each.low, each.high)
        for name, each in estimates.items()
        if each.value is not None and each.low is not None and each.high is not None
    }


def _is_too_small(metric: Metric, sample: Sample, design: Design) -> bool:
    """A proportion rests on its denominator, and a metric that needs both classes on the rarer one."""
    from reportgen.inference.estimates import statistic_of
    from reportgen.inference.proportions import is_share, trials

    stat = statistic_of(metric, 0, sample, design)
    rows, cases = stat.design.rows, []
    if sample.task.has_threshold and is_share(metric, stat.sample):
        cases = [] if (counted := trials(stat)) is None else [counted]
    elif sample.task.has_threshold and metric.definition.reads in ("counts", "ranking"):
        cases = [stat.sample.is_positive, ~stat.sample.is_positive]
    is_few = any(np.count_nonzero(np.bincount(rows[each])) < MIN_CASES for each in cases)
    return is_few or bool(np.count_nonzero(np.bincount(rows)) < MIN_ROWS)
