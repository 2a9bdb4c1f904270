"""The fits of each fold's winner, which meet the test rows."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from reportgen.errors import InputError
from reportgen.models.assignment import Answer, Assignment
from reportgen.models.recipe import Recipe
from reportgen.models.wording import loss_in_words, steps_in_words
from reportgen.predictions import FoldPredictions, ModelPredictions, Predictions
from reportgen.results import LossCurve
from reportgen.runner.jobs import Job, Remarks
from reportgen.runner.plans import DatasetPlan, ModelPlan, Training
from reportgen.runner.thresholds import as_output, default_threshold, labelled
from reportgen.runner.tuning.search import Choice

MOST_VALIDATION_CELLS = 5_000_000

_Keep = Callable[[Assignment, Sequence[Answer]], None]


def json_ready(value: Any) -> Any:
    """A parameter's value as JSON can hold it."""
    if isinstance(value, dict):
        return {str(key): json_ready(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, str | int | float) else type(value).__name__


class FinalFits:
    def __init__(
        self, plan: DatasetPlan, model: ModelPlan, training: Training, choices: list[Choice], remarks: Remarks
    ) -> None:
        self._schedule, self._model, self._training = plan.schedule, model, training
        self._choices, self._remarks = choices, remarks
        self._winners = [choice.candidate for choice in choices]
        self._recipes = {winner: training.recipe_of(winner) for winner in sorted(set(self._winners))}
        self._tests: dict[tuple[int, int], Answer] = {}
        """By fold and seed."""
        self._on_train: dict[int, Predictions] = {}
        self._validations: dict[int, dict[int, Predictions]] = defaultdict(dict)
        self._loss: LossCurve | None = None
        self._errors: list[tuple[int, int, str]] = []

    @property
    def failed(self) -> dict[int, str]:
        return {self._winners[fold]: error for fold, _, error in sorted(self._errors, reverse=True)}

    def recipe_of(self, fold: int) -> Recipe:
        return self._recipes[self._winners[fold]]

    def jobs(self) -> Iterator[Job]:
        schedule, searched = self._schedule, self._model.needs_search
        is_done = searched and schedule.scored_on == "test"
        at_once = {
            winner: each for winner, recipe in self._recipes.items() if (each := schedule.all_at_once(recipe))
        }
        for winner, assignment in at_once.items():
            yield Job(
                assignment, (self._recipes[winner],), partial(self._keep_all, winner, assignment), is_done
            )
        for fold, winner in enumerate(self._winners):
            for seed in range(0 if winner in at_once else self._training.seeds):
                keep = partial(self._keep, fold, seed)
                yield self._job(schedule.final(fold, seed), fold, keep, is_done and not seed)
        if schedule.has_validation_part or (searched and not is_done):
            yield from self._validation_jobs(is_repeat=searched and not is_done)

    def _validation_jobs(self, is_repeat: bool) -> Iterator[Job]:
        schedule, cells = self._schedule, 0
        for fold in schedule.diagnosed:
            for number, assignment in enumerate(schedule.validation(fold)):
                if cells > MOST_VALIDATION_CELLS:
                    return
                cells += len(assignment.asked) * schedule.cells_a_row
                yield self._job(assignment, fold, partial(self._keep_validation, fold, number), is_repeat)

    def trace(self, recipe: Recipe) -> Iterator[Job]:
        """A network's loss curve, from the first fit that has validation rows to watch."""
        if recipe.is_network:
            with suppress(InputError):  # too few rows to set some aside
                assignment = self._schedule.adapted(self._schedule.validation(0)[0], recipe)
                yield Job(assignment, (recipe,), partial(self._keep_loss, recipe), self._model.needs_search)

    def _job(self, assignment: Assignment, fold: int, keep: _Keep, is_repeat: bool) -> Job:
        recipe = self.recipe_of(fold)
        assignment = self._schedule.adapted(assignment, recipe)
        return Job(assignment, (recipe,), partial(keep, assignment), is_repeat)

    def _keep(self, fold: int, seed: int, assignment: Assignment, answers: Sequence[Answer]) -> None:
        self._tests[fold, seed] = answer = answers[0]
        self._remarks.hear(answer)
        if answer.error:
            self._errors.append((fold, seed, answer.error))
        if answer.on_train is not None:
            self._on_train[fold] = as_output(assignment.train_sample, answer.kind, answer.on_train)

    def _keep_all(self, winner: int, assignment: Assignment, answers: Sequence[Answer]) -> None:
        whole, folds = answers[0], [fold for fold, each in enumerate(self._winners) if each == winner]
        self._keep(folds[0], 0, assignment, [whole if folds[0] == 0 else replace(whole, on_train=None)])
        if whole.asked is None:
            return
        for fold in folds:
            part = Answer(asked=whole.asked[fold : fold + 1])
            for seed in range(self._training.seeds):
                self._tests[fold, seed] = part

    def _keep_validation(
        self, fold: int, number: int, assignment: Assignment, answers: Sequence[Answer]
    ) -> None:
        if not answers[0].error:
            self._validations[fold][number] = as_output(assignment.asked, answers[0].kind, answers[0].asked)

    def _keep_loss(self, recipe: Recipe, answers: Sequence[Answer]) -> None:
        if (losses := answers[0].losses) is not None:
            name = loss_in_words(self._schedule.dataset, recipe)
            self._loss = LossCurve(
                loss=name, train=losses[0].tolist(), validation=losses[1:].ravel().tolist()
            )

    def predictions(self, chosen: Recipe) -> ModelPredictions:
        model, schedule = self._model, self._schedule
        for choice in self._choices:
            self._remarks.note(choice.threshold.note)
        warnings = chain.from_iterable(answer.warnings for answer in self._tests.values())
        return ModelPredictions(
            name=model.name,
            estimator=model.estimator,
            folds=tuple(map(self._fold, range(len(self._choices)))),
            params={},
            fixed_params=json_ready(self._training.fixed_params),
            steps=steps_in_words(schedule.dataset, chosen),
            threshold_rule=model.threshold.words(schedule.scored_on),
            threshold_saw_test=model.threshold.is_tuned and schedule.scored_on == "test",
            loss=self._loss,
            converged=not any(warning.startswith("ConvergenceWarning") for warning in warnings),
        )

    def _fold(self, fold: int) -> FoldPredictions:
        dataset, rows = self._schedule.dataset, self._schedule.split.folds[fold].test
        answers = [self._tests[fold, seed] for seed in range(self._training.seeds)]
        rule, threshold = self._model.threshold, default_threshold(dataset, answers[0].kind)
        if threshold is not None and rule.is_tuned:
            threshold = self._choices[fold].threshold.value
        elif threshold is not None and rule.fixed is not None:
            threshold = rule.fixed
        test, *others = (
            labelled(dataset, as_output(rows, each.kind, each.asked), threshold) for each in answers
        )
        on_train, inner = self._on_train.get(fold), self._validations.get(fold)
        validation = Predictions.joined([inner[number] for number in sorted(inner)]) if inner else None
        return FoldPredictions(
            test=test,
            train=on_train and labelled(dataset, on_train, threshold),
            validation=validation and labelled(dataset, validation, threshold),
            threshold=threshold,
            other_seeds=tuple(others),
        )
