"""Permutation importance and the learning curve. They describe a model and never choose anything."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.errors import InputError
from reportgen.models.assignment import Answer, Array, Assignment, Rows, some_rows
from reportgen.models.recipe import Recipe
from reportgen.predictions import ModelPredictions
from reportgen.results import Importance, LearningPoint
from reportgen.runner.jobs import Job, Remarks
from reportgen.runner.plans import DatasetPlan
from reportgen.runner.thresholds import as_output, labelled
from reportgen.runner.tuning.scoring import mean_of_defined
from reportgen.seeds import derive_seed

STUDIED_FOLDS = 5
SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)
SHUFFLES = 5
SHUFFLED_ROWS = (200, 5_000)
SHUFFLED_CELLS = 20_000_000


class Diagnosis:
    def __init__(
        self,
        plan: DatasetPlan,
        predictions: ModelPredictions,
        recipe_of: Callable[[int], Recipe],
        chosen: Recipe,
        remarks: Remarks,
    ) -> None:
        self._plan, self._predictions, self._remarks = plan, predictions, remarks
        self._recipe_of, self._chosen = recipe_of, chosen
        self._worsenings: dict[int, Array] = {}
        """By fold: a table by feature and shuffle."""
        self._points: dict[float, dict[int, tuple[int, float | None, float | None]]] = defaultdict(dict)

    def jobs(self) -> Iterator[Job]:
        wishes, schedule = self._plan.spec.diagnostics, self._plan.schedule
        if not (wishes.importance or wishes.learning_curve):
            return
        for fold, (assignment, recipe) in enumerate(self._studied()):
            if wishes.importance:
                shuffled = replace(
                    assignment, asked=self._rows_to_shuffle(assignment), sample_size=0, shuffles=SHUFFLES
                )
                yield Job(
                    schedule.adapted(shuffled, recipe),
                    (recipe,),
                    partial(self._keep_importance, fold, shuffled),
                )
            for share in SHARES if wishes.learning_curve else ():
                with suppress(InputError):  # too few rows for the calibrator's folds
                    smaller = schedule.adapted(self._smaller(assignment, share), recipe)
                    yield Job(smaller, (recipe,), partial(self._keep_point, fold, share, smaller))

    def importance(self) -> tuple[Importance, ...]:
        if not self._worsenings:
            if self._plan.spec.diagnostics.importance:
                self._remarks.note(
                    f"Permutation importance is left out, as {self._plan.metrics[0].name} had no value."
                )
            return ()
        table = np.hstack([self._worsenings[fold] for fold in sorted(self._worsenings)])
        rows = zip(
            self._plan.dataset.features.columns, table.mean(axis=1), table.std(axis=1, ddof=1), strict=True
        )
        found = [Importance(column=name, worsening=float(mean), std=float(std)) for name, mean, std in rows]
        return tuple(
            sorted((each for each in found if np.isfinite(each.std)), key=lambda each: -each.worsening)
        )

    def learning_curve(self) -> tuple[LearningPoint, ...]:
        points = {}
        for share in sorted(self._points):
            rows, train, held_out = (
                mean_of_defined(values) for values in zip(*self._points[share].values(), strict=True)
            )
            points[round(rows or 0)] = LearningPoint(rows=round(rows or 0), train=train, held_out=held_out)
        return tuple(points.values())

    def _studied(self) -> list[tuple[Assignment, Recipe]]:
        schedule, folds = self._plan.schedule, self._plan.split.folds
        if self._plan.split.strategy != "leave_one_out":
            return [
                (schedule.final(fold), self._recipe_of(fold))
                for fold in range(min(len(folds), STUDIED_FOLDS))
            ]
        self._remarks.note(
            "One held-out row cannot be shuffled or ranked, so the diagnostics use k-fold instead."
        )
        wider = schedule.inner(folds[0].pool, derive_seed(schedule.seed, "diagnostics"))[:STUDIED_FOLDS]
        return [(replace(assignment, sample_size=schedule.sample_size), self._chosen) for assignment in wider]

    def _rows_to_shuffle(self, assignment: Assignment) -> Rows:
        dataset, (fewest, most) = self._plan.dataset, SHUFFLED_ROWS
        room = SHUFFLED_CELLS // (len(dataset.kinds) * SHUFFLES * self._plan.schedule.cells_a_row)
        return some_rows(
            assignment.asked, min(max(room, fewest), most), derive_seed(assignment.seed, "shuffled")
        )

    def _smaller(self, assignment: Assignment, share: float) -> Assignment:
        """Each share holds the smaller ones, and the same share of every class."""
        if share == 1:
            return assignment
        rows, dataset = assignment.train, self._plan.dataset
        rows = np.random.default_rng(derive_seed(assignment.seed, "learning curve")).permutation(rows)
        classes = np.zeros(len(rows), dtype=np.intp) if not dataset.task.has_classes else dataset.truth[rows]
        order = np.argsort(classes, kind="stable")
        places = np.arange(len(rows)) - np.searchsorted(classes[order], classes[order])
        kept = rows[order][places < share * np.bincount(classes)[classes[order]]]
        return replace(assignment, pool=np.sort(kept), withheld=rows[:0])

    def _value(self, fold: int, rows: Rows, answer: Answer, answers: Array | None) -> float | None:
        dataset, threshold = self._plan.dataset, self._predictions.folds[fold].threshold
        output = labelled(dataset, as_output(rows, answer.kind, answers), threshold)
        return self._plan.metrics[0](dataset.sample(output)).value

    def _keep_importance(self, fold: int, assignment: Assignment, answers: Sequence[Answer]) -> None:
        def merit(values: Array | None) -> float:
            value = self._value(fold, assignment.asked, answer, values)
            return np.nan if value is None else self._plan.metrics[0].merit(value)

        answer = answers[0]
        if answer.shuffled is not None and not np.isnan(intact := merit(answer.asked)):
            self._worsenings[fold] = intact - np.array(
                [list(map(merit, feature)) for feature in answer.shuffled]
            )

    def _keep_point(self, fold: int, share: float, assignment: Assignment, answers: Sequence[Answer]) -> None:
        if not (answer := answers[0]).error:
            train = self._value(fold, assignment.train_sample, answer, answer.on_train)
            held_out = self._value(fold, assignment.asked, answer, answer.asked)
            self._points[share][fold] = (len(assignment.train), train, held_out)
