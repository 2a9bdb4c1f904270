"""The spec's requirements, judged on the results as they are stored."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from reportgen.data.dataset import Dataset
from reportgen.errors import Problem
from reportgen.evaluate.findings import is_clear
from reportgen.metrics.catalogue import DEFINITIONS, make_metric
from reportgen.metrics.definition import Metric
from reportgen.results import DatasetResult, Estimate, MetricInfo, RequirementResult, rounded
from reportgen.spec import Spec, SpecFile
from reportgen.spec.model import RequirementSpec
from reportgen.tasks import Task
from reportgen.text.numbers import format_beside_limits, format_change, format_p_value


@dataclass(frozen=True)
class RequirementCheck:
    passed: bool
    evidence: str


@dataclass(frozen=True)
class RequirementScope:
    """The models, metrics and sliced columns of a dataset, which a requirement can name."""

    models: Collection[str]
    metrics: Collection[str]
    slices: Collection[str]

    @staticmethod
    def planned(
        spec: Spec, dataset: Dataset, metrics: Sequence[Metric], models: Collection[str]
    ) -> RequirementScope:
        names = [metric.name for metric in with_required(spec, dataset.task, metrics)]
        return RequirementScope(models, names, [column.column for column in dataset.slices])

    def lacks(self, requirement: RequirementSpec) -> str | None:
        for model in (requirement.model, requirement.beats):
            if model is not None and model not in self.models:
                return f'the model "{model}"'
        if requirement.metric is not None and requirement.metric not in self.metrics:
            return f'the metric "{requirement.metric}"'
        if requirement.slices == "each":
            return None if self.slices else "any `slices`"
        sliced = {column.casefold() for column in self.slices}
        absent = [column for column in requirement.slices or () if column.casefold() not in sliced]
        return f'"{absent[0]}" among its `slices`' if absent else None

    @staticmethod
    def covered(requirement: RequirementSpec, scopes: Mapping[str, RequirementScope]) -> list[str]:
        named = [name for name in scopes if requirement.dataset in (None, name)]
        return [name for name in named if not scopes[name].lacks(requirement)]


def with_required(spec: Spec, task: Task, metrics: Sequence[Metric]) -> tuple[Metric, ...]:
    """The metrics, followed by those that only a requirement names."""
    declared = {metric.name for metric in spec.metrics}
    known = {metric.name: metric for metric in metrics}
    for name in (requirement.metric for requirement in spec.requirements if requirement.metric):
        if name in DEFINITIONS and name not in declared and (extra := make_metric(name)).suits(task):
            known.setdefault(name, extra)
    return tuple(known.values())


def idle_requirements(spec_file: SpecFile, scopes: Mapping[str, RequirementScope]) -> Iterator[Problem]:
    """A requirement that covers no dataset would pass without checking anything."""
    for index, requirement in enumerate(spec_file.spec.requirements):
        if not RequirementScope.covered(requirement, scopes):
            name = requirement.dataset or next(iter(scopes))
            message = f'this applies to no dataset: "{name}" does not have {scopes[name].lacks(requirement)}'
            yield spec_file.problem(("requirements", index), message, "add that, or remove the requirement")


def judge(spec: Spec, datasets: Mapping[str, DatasetResult]) -> list[RequirementResult]:
    scopes = {
        name: RequirementScope(dataset.models, dataset.metrics, next(iter(dataset.models.values())).slices)
        for name, dataset in datasets.items()
    }
    judged = []
    for requirement in spec.requirements:
        checks = [
            RequirementCheck(
                check.passed, f"{name}: {check.evidence}" if len(datasets) > 1 else check.evidence
            )
            for name in RequirementScope.covered(requirement, scopes)
            for check in _checks(requirement, datasets[name])
        ]
        judged.append(
            RequirementResult(
                kind="metric" if requirement.metric else "beats" if requirement.beats else "no_findings",
                statement=_statement(requirement),
                passed=bool(checks) and all(check.passed for check in checks),
                evidence=[check.evidence for check in sorted(checks, key=lambda each: each.passed)],
            )
        )
    return judged


def _statement(requirement: RequirementSpec) -> str:
    model = requirement.model or "the leader"
    where = f" on {requirement.dataset}" if requirement.dataset else ""
    if requirement.beats:
        return f"{requirement.model or 'The leader'} beats {requirement.beats}{where}"
    if not requirement.metric:
        return f"No finding of {' or '.join(requirement.no_findings or ())} for {model}{where}"
    limits = (("at least", requirement.min), ("at most", requirement.max))
    text = f"{requirement.metric} of {model} is "
    text += " and ".join(f"{word} {limit:.10g}" for word, limit in limits if limit is not None) + where
    if requirement.slices:
        text += " in each slice" + (
            "" if requirement.slices == "each" else f" of {', '.join(requirement.slices)}"
        )
    return text + (", its interval included" if requirement.bound else "")


def _checks(requirement: RequirementSpec, dataset: DatasetResult) -> Iterator[RequirementCheck]:
    model = requirement.model or dataset.leader
    if requirement.no_findings:
        yield from (RequirementCheck(*is_clear(code, dataset, model)) for code in requirement.no_findings)
    elif model is None:
        yield RequirementCheck(
            False, f"There is no leader, since no model has a value for {dataset.primary_metric}"
        )
    elif requirement.beats:
        yield _beats(dataset, model, requirement.beats)
    elif requirement.metric and not requirement.slices:
        yield _within(
            requirement,
            dataset.metrics[requirement.metric],
            dataset.models[model].metrics[requirement.metric],
            model,
        )
    elif requirement.metric and requirement.slices:
        for column, parts in dataset.models[model].slices.items():
            if requirement.slices == "each" or column.casefold() in map(str.casefold, requirement.slices):
                for value, part in parts.items():
                    yield _within(
                        requirement,
                        dataset.metrics[requirement.metric],
                        part.metrics[requirement.metric],
                        f"{model}, where {column} is {value},",
                    )


def _within(
    requirement: RequirementSpec, metric: MetricInfo, estimate: Estimate, subject: str
) -> RequirementCheck:
    def shown(value: float) -> str:
        return format_beside_limits(rounded(value), metric, (requirement.min, requirement.max))

    if estimate.value is None:
        return RequirementCheck(False, f"{subject} has no value: {estimate.reason}")
    evidence = f"{subject} has {shown(estimate.value)}"
    low = high = estimate.value
    if requirement.bound:
        if estimate.low is None or estimate.high is None:
            return RequirementCheck(False, f"{evidence}, but no interval: {estimate.reason}")
        low, high = estimate.low, estimate.high
        evidence += f", with an interval from {shown(low)} to {shown(high)}"
    too_low = requirement.min is not None and rounded(low) < requirement.min
    too_high = requirement.max is not None and rounded(high) > requirement.max
    return RequirementCheck(not too_low and not too_high, evidence)


def _beats(dataset: DatasetResult, model: str, rival: str) -> RequirementCheck:
    if model == rival:
        return RequirementCheck(False, f"The leader is {rival} itself")
    pair = next(each for each in dataset.comparisons if {each.model, each.against} == {model, rival})
    if pair.difference is None or pair.p_adjusted is None:
        return RequirementCheck(False, f"{model} and {rival} could not be tested: {pair.reason}")
    sign, winning = (1, "better") if pair.model == model else (-1, "worse")
    difference = format_change(sign * pair.difference, dataset.metrics[pair.metric])
    evidence = f"{pair.metric} of {model} minus {rival} is {difference}"
    p_value = "below 0.001" if pair.p_adjusted < 0.001 else f"of {format_p_value(pair.p_adjusted)}"
    return RequirementCheck(pair.verdict == winning, f"{evidence}, with an adjusted p-value {p_value}")
