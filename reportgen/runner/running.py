"""Runs the plans of all the datasets together, so that every model's fits can fill the workers."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import Any, TypeVar

from reportgen.execution import forking
from reportgen.execution.executor import Executor, Progress, Workload
from reportgen.execution.processes import WorkerContext
from reportgen.models.fits import Rounds
from reportgen.predictions import ModelPredictions
from reportgen.runner.planning import DatasetPlan
from reportgen.sources import ModelSource

T = TypeVar("T")


def run(plans: Sequence[DatasetPlan], **options: Any) -> dict[str, tuple[ModelPredictions, ...]]:
    """Each dataset's predictions, by its name. Raises RunError when no candidate of a model can be fitted."""
    work = [(plan, source, source.predict(plan.experiment)) for plan in plans for source in plan.sources]
    predictions = iter(run_rounds(work, **options))
    return {plan.dataset.name: tuple(next(predictions) for _ in plan.sources) for plan in plans}


def run_rounds(
    work: Sequence[tuple[DatasetPlan, ModelSource, Rounds[T]]],
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    cache: bool = True,
    progress: Progress = lambda *_: None,
) -> list[T]:
    """What each generator returns, once it has had all the fits that it asks for."""
    workloads = [
        Workload(plan.dataset.name, source.name, effort.fits, effort.seconds_a_fit, effort.likely_refit)
        for plan, source, _ in work
        for effort in [plan.sources[source]]
    ]
    datasets = {plan.dataset.name: plan.dataset for plan, source, _ in work if plan.sources[source].fits}
    resolved, returned = work[0][0].resolved, {}
    # The slowest models go first, so that the quick ones fill the gaps at the end.
    order = sorted(range(len(work)), key=lambda place: -workloads[place].seconds_a_fit)
    waiting: deque[tuple[int, Any]] = deque((place, None) for place in order)
    context = WorkerContext(datasets, resolved.code, forking.is_allowed() and resolved.survives_fork)
    with Executor(context, workloads, jobs, cache, progress) as executor:
        if cluster is not None and datasets:
            executor.use_cluster(cluster, resolved.versions)
        while waiting:
            place, finished = waiting.popleft()
            try:
                waiting.append((place, executor.submit(work[place][2].send(finished), workloads[place])))
            except StopIteration as end:
                returned[place] = end.value
                executor.close(workloads[place])
    return [returned[place] for place in range(len(work))]
