"""The rule that tells a regression from noise, for metrics, slices and fairness gaps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from reportgen.history.changes import MetricChange, PairedTest, Verdict
from reportgen.results import DatasetResult, Estimate, MetricInfo, ModelResult, merit, rounded
from reportgen.text.numbers import format_level

_ABSENT = Estimate(value=None)

Tests = Mapping[tuple[str, str, str], PairedTest]
"""By dataset, model and metric."""


@dataclass(frozen=True)
class WorseningRule:
    tolerance: float | None = None
    all_metrics: bool = False
    tests: Tests | None = None
    confidence: float = 0.95

    def __str__(self) -> str:
        limits = [] if self.tolerance is None else [f"by more than the tolerance of {self.tolerance:g}"]
        if self.tests is not None:
            level = format_level(1 - self.confidence)
            limits.insert(0, f"significantly (paired and two-sided, at {level} after Holm's adjustment)")
        subject = "any metric of a model" if self.all_metrics else "a model's primary metric"
        limit = " and ".join(limits) or "beyond its old interval (or at all, where it had none)"
        return f"A regression is {subject} worsening {limit}, or a model or metric that vanished."


def metric_changes(
    pairs: Mapping[str, tuple[DatasetResult, DatasetResult]], rule: WorseningRule
) -> list[MetricChange]:
    found = [change for name, pair in pairs.items() for change in _by_interval(name, *pair)]
    tests = _adjusted(found, rule) if rule.tests else {}
    return [_judged(replace(each, paired=tests.get(each)), rule) for each in found]


def _adjusted(found: list[MetricChange], rule: WorseningRule) -> dict[MetricChange, PairedTest]:
    from reportgen.inference import holm  # which loads SciPy

    tests: dict[MetricChange, PairedTest] = {}
    # Primary metrics are a family of their own, so that gating further ones can never let a loss pass.
    for is_primary in (True, False):
        family = {
            each: test
            for each in found
            if (test := (rule.tests or {}).get((each.dataset, each.model, each.metric)))
            and each.primary == is_primary
        }
        adjusted = holm([test.p_value for test in family.values()])
        tests |= {each: replace(family[each], p_adjusted=p) for each, p in zip(family, adjusted, strict=True)}
    return tests


def _by_interval(name: str, old: DatasetResult, new: DatasetResult) -> Iterator[MetricChange]:
    # Both primary metrics are guarded, so that reordering `metrics` cannot hide a loss.
    primaries, infos = {old.primary_metric, new.primary_metric}, old.metrics | new.metrics
    for model, result in new.models.items():
        earlier = old.models[model].metrics if model in old.models else {}
        for metric in dict.fromkeys([*earlier, *result.metrics]):
            before, after = earlier.get(metric, _ABSENT), result.metrics.get(metric, _ABSENT)
            change = _change((name, model, metric), before, after, infos[metric], metric in primaries)
            if metric not in earlier or metric not in result.metrics:
                change = replace(change, verdict="regression" if metric in earlier else "new")
            yield replace(change, baseline=result._is_baseline)


def _judged(change: MetricChange, rule: WorseningRule) -> MetricChange:
    verdict, is_gated = change.verdict, change.primary or rule.all_metrics
    if change.baseline:
        return replace(change, verdict="changed") if verdict in ("regression", "worse", "better") else change
    if change.old is None or change.new is None or verdict == "unchanged":
        return change
    gain = _gain(change.old, change.new, change.better)
    moved: Verdict = "changed" if gain == 0 else "better" if gain > 0 else "worse"
    p_value = change.paired.p_adjusted if change.paired else None
    if p_value is not None:
        verdict = moved if rounded(p_value) < rounded(1 - rule.confidence) else "within noise"
    if is_gated and rule.tolerance is not None and change.better != "neither":
        if abs(gain) <= rule.tolerance:
            return replace(change, verdict="within noise", tolerated=verdict == "worse")
        verdict = moved if p_value is None else verdict
    return replace(change, verdict="regression" if is_gated and verdict == "worse" else verdict)


def slice_changes(name: str, old: DatasetResult, new: DatasetResult) -> Iterator[MetricChange]:
    for model, before, after in _models(old, new):
        for column, by_value in _shared(before.slices, after.slices):
            for value, (was, now) in _shared(*by_value):
                for metric, (first, second) in _shared(was.metrics, now.metrics):
                    is_primary = metric in (old.primary_metric, new.primary_metric)
                    change = _change((name, model, metric), first, second, new.metrics[metric], is_primary)
                    yield _ungated(change, column, value)


def gap_changes(name: str, old: DatasetResult, new: DatasetResult) -> Iterator[MetricChange]:
    for model, before, after in _models(old, new):
        for column, by_metric in _shared(*(each.analyses.get("fairness", {}) for each in (before, after))):
            # The standard rates can recur under the spec's own names for them.
            distinct = {
                tuple(side.model_dump_json(exclude={"title"}) for side in sides): (metric, sides)
                for metric, sides in _shared(*by_metric)
            }
            for metric, sides in distinct.values():
                title, unit = sides[1].title, old.metrics[metric].unit if metric in old.metrics else "share"
                scales = {"gap": _Scale(title, "lower", unit), "ratio": _Scale(title, "higher", "share")}
                for measure, scale in scales.items():
                    first, second = (_measured(side, measure) for side in sides)
                    change = _change((name, model, metric), first, second, scale, primary=False)
                    yield replace(_ungated(change, column, None), measure=measure)


@dataclass(frozen=True)
class _Scale:
    title: str
    better: str
    unit: str


def _measured(disparity: Any, measure: str) -> Estimate:
    value, low, high = (getattr(disparity, measure + end) for end in ("", "_low", "_high"))
    return Estimate(value=value, low=low, high=high)


def _ungated(change: MetricChange, column: str, value: str | None) -> MetricChange:
    """A slice may be too small for a value or an interval, and then nothing shows it to be worse."""
    is_unjudged = change.verdict not in ("unchanged", "new") and None in (change.new, change.old_low)
    return replace(change, column=column, slice=value, verdict="changed" if is_unjudged else change.verdict)


def _models(old: DatasetResult, new: DatasetResult) -> Iterator[tuple[str, ModelResult, ModelResult]]:
    for model, (before, after) in _shared(old.models, new.models):
        if not after._is_baseline:
            yield model, before, after


def _shared(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[tuple[str, tuple[Any, Any]]]:
    return [(key, (old[key], each)) for key, each in new.items() if key in old]


def _change(
    names: tuple[str, str, str], old: Estimate, new: Estimate, scale: MetricInfo | _Scale, primary: bool
) -> MetricChange:
    return MetricChange(
        *names,
        primary=primary,
        old=old.value,
        old_low=old.low,
        old_high=old.high,
        new=new.value,
        change=None if old.value is None or new.value is None else _minus(new.value, old.value),
        verdict=_against_interval(old, new.value, scale.better),
        title=scale.title,
        unit=scale.unit,
        better=scale.better,
        new_low=new.low,
        new_high=new.high,
    )


def _against_interval(old: Estimate, new: float | None, better: str) -> Verdict:
    if new == old.value:
        return "unchanged"
    if old.value is None or new is None:
        return "regression" if new is None else "new"
    is_inside = old.low is not None and old.high is not None and old.low <= new <= old.high
    if better == "neither":
        return "within noise" if is_inside else "changed"
    gain = _gain(old.value, new, better)
    if gain > 0:
        return "within noise" if is_inside else "better"
    ends = (old.value,) if old.low is None or old.high is None else (old.low, old.high)
    return "worse" if merit(new, better) < min(merit(end, better) for end in ends) else "within noise"


def _gain(old: float, new: float, better: str) -> float:
    return _minus(merit(new, better), merit(old, better))


def _minus(first: float, second: float) -> float:
    """In decimals, so that a fall from 0.8 to 0.7 is exactly the tolerance 0.1."""
    return float(Decimal(repr(first)) - Decimal(repr(second)))
