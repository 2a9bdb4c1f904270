"""Gets jobs done: from the cache, in this process, or by workers once they are worth starting."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from reportgen.models.assignment import Answer, Delivery, Order
from reportgen.models.catalogue import MODEL_TYPES
from reportgen.models.quiet import silence
from reportgen.models.recipe import Recipe
from reportgen.runner.execution import fingerprints
from reportgen.runner.execution.cache import Cache
from reportgen.runner.execution.workers import LocalWorkers, Supplies, Workers, cores
from reportgen.runner.jobs import Job
from reportgen.runner.plans import DatasetPlan, ModelPlan, Training

if TYPE_CHECKING:
    from reportgen.models.workshop import Workshop

Progress = Callable[[int, int, str], None]

# A worker spends some seconds on imports; less work than this is done sooner without it.
SECONDS_WORTH_WORKERS = 15.0
SECONDS_A_BUNDLE = 0.1
MOST_IN_A_BUNDLE = 32

_COST_OF_UNKNOWN_TYPE = 3.0
_USUAL_TREES = 100


@dataclass(eq=False)
class Account:
    """One trained model on one dataset, and what its fits have cost so far."""

    plan: DatasetPlan
    model: ModelPlan
    training: Training
    cached: int = 0
    fitted: int = 0
    seconds: float = 0.0

    @property
    def seconds_a_fit(self) -> float:
        return self.seconds / self.fitted if self.fitted else self._guess

    @cached_property
    def _guess(self) -> float:
        known = MODEL_TYPES.get(self.training.recipe.type or "")
        seconds = (known.cost if known else _COST_OF_UNKNOWN_TYPE) * self.plan.dataset.features.size / 1e6
        recipe = self.training.recipe_of(len(self.training.candidates) // 2)
        return seconds if recipe.answers_slowly else seconds * (recipe.size or _USUAL_TREES) / _USUAL_TREES

    @property
    def fits_left(self) -> int:
        return max(self.model.fits - self.cached - self.fitted, 0)

    @property
    def seconds_left(self) -> float:
        missing_share = (self.fitted + 1) / (self.fitted + self.cached + 1)
        return self.fits_left * missing_share * self.seconds_a_fit


@dataclass(eq=False)
class _Ticket:
    """A job with the answers that the cache had, by key."""

    account: Account
    job: Job
    keys: list[str]
    answers: dict[str, Answer]

    @cached_property
    def missing(self) -> dict[str, Recipe]:
        return {
            key: each
            for key, each in zip(self.keys, self.job.recipes, strict=True)
            if key not in self.answers
        }

    @property
    def order(self) -> Order:
        return Order(self.account.plan.dataset.name, self.job.assignment, tuple(self.missing.values()))

    def fits(self, recipes: int) -> int:
        return 0 if self.job.is_repeat else recipes * (1 + len(self.job.assignment.calibration))


class Dispatcher:
    def __init__(
        self,
        accounts: Sequence[Account],
        jobs: int | None,
        cluster: str | None,
        cache: bool,
        progress: Progress,
    ) -> None:
        self._accounts, self._jobs, self._cluster, self._progress = accounts, jobs, cluster, progress
        self._cache = Cache(on_disk=cache)
        datasets = {each.plan.dataset.name: each.plan.dataset for each in accounts}
        self._contents = {
            name: fingerprints.content(dataset) if cache else name for name, dataset in datasets.items()
        }
        needed = {
            name: replace(each, ready={}, slices=(), groups=None, times=None, parts=None)
            for name, each in datasets.items()
        }
        self._supplies = Supplies(needed, accounts[0].plan.code)
        self._workers: Workers | None = None
        self._in_flight: dict[Any, list[_Ticket]] = {}
        self._total = sum(each.model.fits for each in accounts)
        self._done = 0

    def __enter__(self) -> Self:
        if self._cluster is not None:
            from reportgen.runner.execution.cluster import ClusterWorkers

            self._workers = ClusterWorkers(self._cluster, self._supplies, self._accounts[0].plan.versions)
        self._progress(0, self._total, "")
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._workers is not None:
            self._workers.close()
        self._cache.prune()
        if failure is None:
            self._progress(self._total, self._total, "")

    def do(self, jobs: Iterable[tuple[Account, Job]]) -> None:
        """Jobs are drawn only as workers come free, so few answers are in memory at any time."""
        bundle: list[_Ticket] = []
        for account, job in jobs:
            ticket = self._look_up(account, job)
            if not ticket.missing:
                self._settle(ticket, Delivery([], 0))
            elif account.training.source is None or not (workers := self._hired()):
                self._settle(ticket, self._workshop.fulfil([ticket.order])[0])
            else:
                bundle.append(ticket)
                if _is_full(bundle):
                    self._send(workers, bundle)
                    bundle = []
        if self._workers is not None:
            if bundle:
                self._send(self._workers, bundle)
            while self._in_flight:
                self._collect(self._workers)

    @cached_property
    def _workshop(self) -> Workshop:
        with silence():
            return self._supplies.workshop()

    def _look_up(self, account: Account, job: Job) -> _Ticket:
        source, content = account.training.source, self._contents[account.plan.dataset.name]
        shared = fingerprints.digest(fingerprints.environment(), content, source, job.assignment.key)
        keys = [fingerprints.digest(shared, recipe.key) for recipe in job.recipes]
        found = {key: answer for key in keys if (answer := self._cache.get(key, lasting=source is not None))}
        return _Ticket(account, job, keys, found)

    def _hired(self) -> Workers | None:
        """Even one long fit goes to a worker, since Ctrl-C cannot stop compiled code in this process."""
        if (
            self._workers is not None
            or sum(each.seconds_left for each in self._accounts) < SECONDS_WORTH_WORKERS
        ):
            return self._workers
        if (most := self._jobs or cores()) > 1:
            fits = max(sum(each.fits_left for each in self._accounts), 1)
            self._workers = LocalWorkers(min(most, fits), self._supplies)
        return self._workers

    def _send(self, workers: Workers, bundle: list[_Ticket]) -> None:
        while len(self._in_flight) >= 2 * workers.count:
            self._collect(workers)
        self._in_flight[workers.submit([ticket.order for ticket in bundle])] = bundle

    def _collect(self, workers: Workers) -> None:
        for future, deliveries in workers.finished(list(self._in_flight)):
            for ticket, delivery in zip(self._in_flight.pop(future), deliveries, strict=True):
                self._settle(ticket, delivery)

    def _settle(self, ticket: _Ticket, delivery: Delivery) -> None:
        account, missing = ticket.account, ticket.missing
        for key, answer in zip(missing, delivery.answers, strict=True):
            self._cache.put(key, answer, lasting=account.training.source is not None)
            ticket.answers[key] = answer
        account.fitted += ticket.fits(len(missing))
        account.cached += ticket.fits(len(ticket.keys) - len(missing))
        account.seconds += delivery.seconds
        ticket.job.receive([ticket.answers[key] for key in ticket.keys])
        self._done = min(self._done + ticket.fits(len(ticket.keys)), self._total)
        self._progress(self._done, self._total, f"{account.plan.dataset.name}: {account.model.name}")


def _is_full(bundle: list[_Ticket]) -> bool:
    """Quick fits travel together, once their cost is known."""
    seconds = sum(ticket.account.seconds_a_fit * len(ticket.missing) for ticket in bundle)
    return seconds >= SECONDS_A_BUNDLE or len(bundle) >= MOST_IN_A_BUNDLE or not bundle[-1].account.fitted
