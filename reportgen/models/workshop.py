"""Carries out assignments. The same code runs in this process, in a worker and on a cluster."""

from __future__ import annotations

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.models.assignment import Answer, Array, Assignment, Delivery, Order
from reportgen.models.calibration import Calibrator, fit_calibrator
from reportgen.models.encoding import Matrix
from reportgen.models.estimators import make_estimator
from reportgen.models.learner import Learner, seeded_globals
from reportgen.models.least_squares import left_out_predictions
from reportgen.models.network import fit_traced
from reportgen.models.preparation import Preparation, Prepared, prepare
from reportgen.models.quiet import described, gathered_warnings, one_thread, silence
from reportgen.models.recipe import Recipe
from reportgen.models.shortcuts import answers_by_size, can_share
from reportgen.seeds import derive_seed
from reportgen.usercode import UserCode

PREPARED_BYTES = 300_000_000

# Warnings, output, thread limits and imports are settings of the whole process.
_ONE_AT_A_TIME = threading.RLock()


class Workshop:
    def __init__(self, datasets: Mapping[str, Dataset], code: UserCode) -> None:
        self.datasets, self.code = datasets, code
        self._classes: dict[str, type] = {}
        self._prepared: OrderedDict[tuple[object, ...], Prepared] = OrderedDict()
        self._prepared_bytes = 0

    def fulfil(self, orders: Sequence[Order]) -> list[Delivery]:
        with _ONE_AT_A_TIME, silence():
            for order in orders:
                # A library's thread pools can be limited only once it is loaded.
                with suppress(Exception, SystemExit):
                    self._class(order.recipes[0])
            with one_thread():
                return [self._deliver(order) for order in orders]

    def _deliver(self, order: Order) -> Delivery:
        # On a busy machine the wall clock would call for more workers just when they are of no use.
        clock = time.thread_time if order.recipes[0].type else time.perf_counter
        start = clock()
        dataset, assignment = self.datasets[order.dataset], order.assignment
        shared: dict[int, Answer] = {}
        if len(order.recipes) > 1 and not assignment.shuffles:
            with suppress(Exception):  # separate fits will show which candidate is at fault
                shared = self._shared(dataset, assignment, order.recipes)
        answers = [
            shared.get(each.size or 0) or self._guarded(dataset, assignment, each) for each in order.recipes
        ]
        return Delivery(answers, clock() - start)

    def _class(self, recipe: Recipe) -> type:
        if recipe.estimator not in self._classes:
            module, _, name = recipe.estimator.rpartition(".")
            self._classes[recipe.estimator] = getattr(self.code.module(module), name)
        return self._classes[recipe.estimator]

    def _learner(self, dataset: Dataset, assignment: Assignment, recipe: Recipe) -> Learner:
        cls = self._class(recipe)
        preparation = Preparation.of(recipe, make_estimator(cls, recipe.params))
        seed = None if preparation.balance in ("none", "class_weight") else assignment.seed
        key = (dataset.name, assignment.rows_key, preparation, seed)
        if key not in self._prepared:
            while self._prepared_bytes > PREPARED_BYTES:
                self._prepared_bytes -= self._prepared.popitem(last=False)[1].size
            self._prepared[key] = prepare(dataset, assignment, preparation)
            self._prepared_bytes += self._prepared[key].size
        return Learner(cls, recipe, self._prepared[key], assignment, self._is_own(recipe))

    def _is_own(self, recipe: Recipe) -> bool:
        return recipe.type is None and (
            self.code.owns(recipe.estimator) or recipe.estimator.startswith("__main__.")
        )

    def _guarded(self, dataset: Dataset, assignment: Assignment, recipe: Recipe) -> Answer:
        work = self._one_by_one if assignment.one_by_one else self._fit_and_answer
        imports = self.code.active() if self._is_own(recipe) else nullcontext()
        generators = seeded_globals(assignment.seed) if recipe.type is None else nullcontext()
        try:
            with imports, generators, gathered_warnings() as warnings:
                answer = work(dataset, assignment, recipe)
        except (Exception, SystemExit) as error:
            return Answer(
                error=described(error), repeatable=recipe.type is not None and isinstance(error, ValueError)
            )
        return replace(answer, warnings=(*answer.warnings, *warnings))

    def _fit_and_answer(self, dataset: Dataset, assignment: Assignment, recipe: Recipe) -> Answer:
        learner = self._learner(dataset, assignment, recipe)
        prepared, losses = learner.prepared, None
        if assignment.traced and recipe.is_network:
            losses = fit_traced(learner, assignment.asked)
        else:
            learner.fit()
        calibrator = self._calibrator(dataset, assignment, recipe)

        def respond(matrix: Matrix) -> Array:
            return calibrator(learner.respond(matrix)) if calibrator else learner.respond(matrix)

        return Answer(
            kind="probabilities" if calibrator else learner.kind,
            asked=respond(prepared.rows(assignment.asked)),
            on_train=respond(prepared.rows(assignment.train_sample)) if assignment.sample_size else None,
            shuffled=_shuffled(prepared, assignment, respond) if assignment.shuffles else None,
            losses=losses,
            warnings=prepared.warnings,
            notes=tuple(learner.notes),
        )

    def _calibrator(self, dataset: Dataset, assignment: Assignment, recipe: Recipe) -> Calibrator | None:
        """Balancing happens inside each fold's fit, so the calibrator sees the natural prevalence."""
        if recipe.calibrate == "none":
            return None
        scores = []
        for fold in assignment.calibration:
            learner = self._learner(dataset, fold, recipe)
            learner.fit()
            scores.append(learner.respond(learner.prepared.rows(fold.asked)))
        rows = np.concatenate([fold.asked for fold in assignment.calibration])
        weights = None if dataset.weights is None else dataset.weights[rows]
        return fit_calibrator(
            recipe.calibrate, np.concatenate(scores), dataset.truth[rows], weights, dataset.positive
        )

    def _shared(
        self, dataset: Dataset, assignment: Assignment, recipes: Sequence[Recipe]
    ) -> dict[int, Answer]:
        """Answers by size, for those sizes that one fit can serve."""
        with gathered_warnings() as warnings:
            first = self._learner(dataset, assignment, recipes[0])
            prepared = first.prepared
            by_size = {each.size: each for each in recipes if each.size}
            asked_rows = max(len(assignment.asked), assignment.sample_size)
            sizes = [size for size in sorted(by_size) if can_share(first, size, asked_rows)]
            if len(sizes) < 2 or first.is_constant or recipes[0].preprocess is None:
                return {}
            learner = self._learner(dataset, assignment, by_size[sizes[-1]])
            learner.fit()
            asked = answers_by_size(learner, prepared.rows(assignment.asked), sizes)
            on_train: Sequence[Array | None] = [None] * len(sizes)
            if assignment.sample_size:
                on_train = answers_by_size(learner, prepared.rows(assignment.train_sample), sizes)
        if warnings:  # they might not arise at every size
            return {}
        return {
            size: Answer(learner.kind, held_out, own, warnings=prepared.warnings, notes=prepared.notes)
            for size, held_out, own in zip(sizes, asked, on_train, strict=True)
        }

    def _one_by_one(self, dataset: Dataset, assignment: Assignment, recipe: Recipe) -> Answer:
        """The first asked row is withheld, and stands for all in the answers for training rows."""
        rows = assignment.asked
        whole = self._learner(dataset, Assignment(rows, rows[:0], rows, assignment.seed), recipe).prepared
        values = left_out_predictions(whole.matrix, whole.truth, whole.weights)
        first = self._fit_and_answer(dataset, replace(assignment, asked=rows[:1]), recipe)
        for place in np.flatnonzero(np.isnan(values)):
            row = rows[place : place + 1]
            learner = self._learner(dataset, Assignment(rows, row, row, assignment.seed), recipe)
            learner.fit()
            values[place] = learner.respond(learner.prepared.rows(row))[0]
        return replace(first, asked=values)


def _shuffled(prepared: Prepared, assignment: Assignment, respond: Callable[[Matrix], Array]) -> Array:
    table = prepared.dataset.features.take(assignment.asked)

    def variants(column: Any) -> Iterator[Array]:
        random = np.random.default_rng(derive_seed(assignment.seed, "shuffle", column))
        for _ in range(assignment.shuffles):
            variant = table.copy(deep=False)
            variant[column] = table[column].array.take(random.permutation(len(table)))
            yield respond(prepared.encode(variant))

    return np.array([list(variants(column)) for column in table.columns])
