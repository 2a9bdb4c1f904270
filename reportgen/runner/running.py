"""Runs the plans of all the datasets together, so that every model's fits can fill the workers."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import Any

from reportgen.execution.executor import Executor, Progress, Workload
from reportgen.execution.processes import WorkerContext
from reportgen.predictions import ModelPredictions
from reportgen.runner.planning import DatasetPlan


def run(
    plans: Sequence[DatasetPlan],
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    cache: bool = True,
    progress: Progress = lambda done, total, label: None,
) -> dict[str, tuple[ModelPredictions, ...]]:
    """Each dataset's predictions, by its name. Raises RunError when no candidate of a model can be fitted."""
    workloads = {
        (plan, source): Workload(plan.dataset.name, source.name, effort.fits, effort.seconds_a_fit)
        for plan in plans
        for source, effort in plan.sources.items()
    }
    datasets = {plan.dataset.name: plan.dataset for (plan, _), workload in workloads.items() if workload.fits}
    resolved, predictions = plans[0].resolved, {}
    # The slowest models go first, so that the quick ones fill the gaps at the end.
    order = sorted(workloads, key=lambda model: -workloads[model].seconds_a_fit)
    waiting: deque[Any] = deque(
        ((plan, source), source.predict(plan.experiment), None) for plan, source in order
    )
    with Executor(
        WorkerContext(datasets, resolved.code), list(workloads.values()), jobs, cache, progress
    ) as executor:
        if cluster is not None and datasets:
            executor.use_cluster(cluster, resolved.versions)
        while waiting:
            model, rounds, finished = waiting.popleft()
            try:
                waiting.append((model, rounds, executor.submit(rounds.send(finished), workloads[model])))
            except StopIteration as end:
                predictions[model] = end.value
    return {plan.dataset.name: tuple(predictions[plan, source] for source in plan.sources) for plan in plans}
