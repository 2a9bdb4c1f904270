"""Matches the spec's models to one dataset, and refuses what cannot work before anything is fitted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from reportgen.data.dataset import Dataset
from reportgen.errors import InputError, Problem
from reportgen.metrics.catalogue import make_metric
from reportgen.metrics.definition import Metric
from reportgen.predictions import BASELINE
from reportgen.runner.planning.model import ModelPlanner
from reportgen.runner.planning.resolving import Resolved
from reportgen.runner.plans import DatasetPlan, ModelPlan
from reportgen.runner.schedule import Schedule
from reportgen.spec import SpecFile
from reportgen.splits import Split


def plan_dataset(spec_file: SpecFile, resolved: Resolved, dataset: Dataset, split: Split) -> DatasetPlan:
    spec = spec_file.spec
    schedule = Schedule(dataset, split, spec.tuning, spec.seed)
    planners = [ModelPlanner(spec_file, resolved, schedule, name) for name in spec.models]
    planners = [planner for planner in planners if planner.applies()]
    models = [planner.plan() for planner in planners]
    problems = [problem for planner in planners for problem in planner.problems]
    if not planners:
        message = f'no model suits "{dataset.name}", whose task is {dataset.task}'
        problems.append(
            spec_file.problem(("datasets", dataset.name), message, "add one, or set `task`", at_key=True)
        )
    metrics = _reported_metrics(resolved, dataset, [planner.gives() for planner in planners])
    tuning_metric = metrics[0]
    try:
        tuning_metric = _tuning_metric(spec_file, resolved, dataset) or tuning_metric
    except ValueError as error:
        problems.append(spec_file.problem(("tuning", "metric"), str(error)))
    if problems:
        raise InputError(*problems)
    if spec.baseline:
        guess = f"the training {dataset.task.prior_name}"
        models.insert(0, ModelPlan(BASELINE, guess))
    return DatasetPlan(
        spec, schedule, metrics, tuning_metric, tuple(models), resolved.code, resolved.versions
    )


def idle_models(spec_file: SpecFile, plans: Sequence[DatasetPlan]) -> Iterator[Problem]:
    """A model that suits none of the datasets would vanish from the report without a word."""
    planned = {model.name for plan in plans for model in plan.models}
    tasks = " or ".join(sorted({plan.dataset.task.family for plan in plans}))
    for name in spec_file.spec.models:
        if name not in planned:
            message = f"this model suits none of the datasets, which call for {tasks}"
            yield spec_file.problem(("models", name), message, "remove it, or change its `type`", at_key=True)


def _reported_metrics(resolved: Resolved, dataset: Dataset, given: list[set[str]]) -> tuple[Metric, ...]:
    """`given` holds what each model can give: labels, scores or values."""
    if named := [metric for metric in resolved.metrics.values() if metric.suits(dataset.task)]:
        return tuple(named)
    defaults = [make_metric(name) for name in dataset.task.default_metrics]
    common = [metric for metric in defaults if all(metric.definition.needs in each for each in given)]
    return tuple(common or defaults)


def _tuning_metric(spec_file: SpecFile, resolved: Resolved, dataset: Dataset) -> Metric | None:
    """The one that `tuning` names. Among datasets of several tasks, it serves those that it suits."""
    name = spec_file.spec.tuning.metric
    metric = None if name is None else resolved.metric(name)
    if metric is None or metric.suits(dataset.task):
        return metric
    if len(spec_file.spec.datasets) == 1:
        raise ValueError(f'{name} is not a metric for "{dataset.name}", whose task is {dataset.task}')
    return None
