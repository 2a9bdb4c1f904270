"""Runs the plans of all the datasets together, so that every model's fits can fill the workers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from reportgen.predictions import ModelPredictions
from reportgen.runner.execution.dispatch import Account, Dispatcher, Progress
from reportgen.runner.jobs import Job, Rounds
from reportgen.runner.plans import DatasetPlan
from reportgen.runner.tuning.trained import train
from reportgen.runner.untrained import baseline, ready


def run(
    plans: Sequence[DatasetPlan],
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    cache: bool = True,
    progress: Progress = lambda done, total, label: None,
) -> dict[str, tuple[ModelPredictions, ...]]:
    """Each dataset's predictions, by its name. Raises RunError when no candidate of a model can be fitted."""
    finished: dict[tuple[str, str], ModelPredictions] = {}
    running: dict[Account, Rounds[ModelPredictions]] = {}
    for plan in plans:
        for model in plan.models:
            if model.training is not None:
                running[Account(plan, model, model.training)] = train(plan, model, model.training)
            else:
                finished[plan.dataset.name, model.name] = (ready if model.is_ready else baseline)(plan, model)
    if running:
        with Dispatcher(list(running), jobs, cluster, cache, progress) as dispatcher:
            while running:
                rounds = {}
                for account in list(running):
                    try:
                        rounds[account] = next(running[account])
                    except StopIteration as end:
                        finished[account.plan.dataset.name, account.model.name] = end.value
                        del running[account]
                dispatcher.do(_queued(rounds))
    return {
        plan.dataset.name: tuple(finished[plan.dataset.name, model.name] for model in plan.models)
        for plan in plans
    }


def _queued(rounds: dict[Account, Iterable[Job]]) -> Iterator[tuple[Account, Job]]:
    """The slowest models go first, so that the quick ones fill the gaps at the end."""
    for account in sorted(rounds, key=lambda account: -account.seconds_a_fit):
        yield from ((account, job) for job in rounds[account])
