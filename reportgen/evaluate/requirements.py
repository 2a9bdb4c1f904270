"""The spec's requirements: which datasets each covers, and whether it is met."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reportgen.data.dataset import Dataset
from reportgen.errors import Problem
from reportgen.evaluate.evaluation import Evaluation
from reportgen.evaluate.findings import is_clear
from reportgen.evaluate.gap_gates import GapGate
from reportgen.evaluate.gates import Gate, RequirementCheck
from reportgen.metrics.catalogue import DEFINITIONS, make_metric
from reportgen.metrics.definition import Metric
from reportgen.results import DatasetResult, RequirementResult
from reportgen.spec import Spec, SpecFile
from reportgen.spec.model import RequirementSpec
from reportgen.spec.parts.slices import slicing_key
from reportgen.tasks import Task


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
        for model in (requirement.model, requirement.rival):
            if model is not None and model not in self.models:
                return f'the model "{model}"'
        if requirement.metric is not None and requirement.metric not in self.metrics:
            return f'the metric "{requirement.metric}"'
        if requirement.slices == "each":
            return None if self.slices else "any `slices`"
        sliced = set(map(slicing_key, self.slices))
        absent = [column for column in requirement.slicings if slicing_key(column) not in sliced]
        key = "`protected` columns" if requirement.across else "`slices`"
        return f'"{absent[0]}" among its {key}' if absent else None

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


def judge(
    spec: Spec, evaluations: Sequence[Evaluation], datasets: Mapping[str, DatasetResult]
) -> list[RequirementResult]:
    scopes = {
        name: RequirementScope(dataset.models, dataset.metrics, next(iter(dataset.models.values())).slices)
        for name, dataset in datasets.items()
    }
    by_name = {evaluation.dataset.name: evaluation for evaluation in evaluations}
    judged = []
    for requirement in spec.requirements:
        checks: list[RequirementCheck] = []
        models: dict[str, bool] = {}
        for name in RequirementScope.covered(requirement, scopes):
            own = list(_checks(requirement, by_name[name], datasets[name]))
            where = f"{name}: " * (len(datasets) > 1)
            checks += [replace(check, evidence=where + check.evidence) for check in own]
            if own and (model := requirement.model or datasets[name].leader):
                models[model] = models.get(model, True) and all(check.passed for check in own)
        failed = [check for check in checks if not check.passed]
        undecided = bool(failed) and all(check.undecided for check in failed)
        needed = [check.rows_needed for check in failed if check.rows_needed]
        judged.append(
            RequirementResult(
                kind=_kind(requirement),
                spec=requirement.model_dump(mode="json", exclude_defaults=True),
                outcome="met" if checks and not failed else "not_shown" if undecided else "not_met",
                statement=_statement(requirement),
                passed=bool(checks) and not failed,
                evidence=[each.evidence for each in sorted(checks, key=lambda c: (c.passed, c.undecided))],
                models=models,
                undecided=undecided,
                rows_needed=max(needed) if undecided and len(needed) == len(failed) else None,
            )
        )
    return judged


def _kind(requirement: RequirementSpec) -> Literal["metric", "beats", "not_worse_than", "no_findings"]:
    if requirement.rival:
        return "beats" if requirement.beats else "not_worse_than"
    return "metric" if requirement.metric else "no_findings"


def _statement(requirement: RequirementSpec) -> str:
    model = requirement.model or "the leader"
    where = f" on {requirement.dataset}" if requirement.dataset else ""
    if requirement.rival:
        relation = "beats" if requirement.beats else "is not worse than"
        text = f"{requirement.model or 'The leader'} {relation} {requirement.rival}"
        text += f" by more than {requirement.margin:.10g}" if requirement.margin else ""
        return text + (f" in {requirement.metric}" if requirement.metric else "") + where
    if not requirement.metric:
        return f"No finding of {' or '.join(requirement.no_findings or ())} for {model}{where}"
    limits = (("at least", requirement.min), ("at most", requirement.max))
    text = f"{requirement.metric} of {model} is "
    if requirement.across:
        limits = (("a ratio of at least", requirement.min_ratio), ("a gap of at most", requirement.max_gap))
        text = f"Across {requirement.across}, {requirement.metric} of {model} has "
    text += " and ".join(f"{word} {limit:.10g}" for word, limit in limits if limit is not None) + where
    if requirement.slices:
        text += " in each slice" + (
            "" if requirement.slices == "each" else f" of {', '.join(requirement.slices)}"
        )
    return text + (", its interval included" if requirement.bound else "")


def _checks(
    requirement: RequirementSpec, evaluation: Evaluation, dataset: DatasetResult
) -> Iterator[RequirementCheck]:
    model = requirement.model or dataset.leader
    if requirement.no_findings:
        yield from (RequirementCheck(*is_clear(code, dataset, model)) for code in requirement.no_findings)
    elif model is None:
        yield RequirementCheck(
            False, f"There is no leader, since no model has a value for {dataset.primary_metric}"
        )
    else:
        yield from (GapGate if requirement.across else Gate)(requirement, evaluation, dataset, model).checks()
