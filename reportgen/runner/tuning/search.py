"""Tries each candidate in each contest: one outer fold's tuning, or with `using: test` all the folds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from reportgen.models.assignment import Answer, Assignment
from reportgen.models.recipe import Recipe
from reportgen.runner.jobs import Job, Remarks
from reportgen.runner.plans import DatasetPlan, ModelPlan, Training
from reportgen.runner.thresholds import Threshold
from reportgen.runner.tuning.scoring import CandidateScorer, Scorecard

# A family's answers are held until its last fold is done, so this bounds the memory of a search.
MOST_CELLS_OF_A_FAMILY = 20_000_000


@dataclass(frozen=True)
class Choice:
    candidate: int
    threshold: Threshold


class Contests:
    """A model with nothing to tune has one contest, which is never run and which its only candidate wins."""

    def __init__(self, plan: DatasetPlan, model: ModelPlan, training: Training, remarks: Remarks) -> None:
        self._schedule, self._training, self._remarks = plan.schedule, training, remarks
        self._on_test = plan.schedule.scored_on == "test"
        others = (metric for metric in plan.metrics if metric.name != plan.tuning_metric.name)
        self.scorer = CandidateScorer(
            dataset=plan.dataset,
            metrics=(plan.tuning_metric, *others),
            rule=model.threshold,
            pools=self._on_test and plan.split.strategy == "leave_one_out",
            needs_std_error=plan.spec.tuning.select == "one_se",
        )
        self._is_by_fold = model.needs_search and not self._on_test
        unscored = Scorecard(values=(None,) * len(self.scorer.metrics))
        count = len(plan.split.folds) if self._is_by_fold else 1
        self.cards = [[unscored] * len(training.candidates) for _ in range(count)]
        """By contest and candidate."""

    def choices(self, winners: Sequence[int]) -> list[Choice]:
        """For each outer fold, given the winner of each contest."""
        made = [
            Choice(winner, cards[winner].threshold) for winner, cards in zip(winners, self.cards, strict=True)
        ]
        return made if self._is_by_fold else made * len(self._schedule.split.folds)

    def jobs(self) -> Iterator[Job]:
        families = list(self._families())
        for contest in range(len(self.cards)):
            by_calibration: dict[str, list[Assignment]] = {}
            for family in families:
                recipe = next(iter(family.values()))
                if self._on_test and (at_once := self._schedule.all_at_once(recipe)):
                    yield from self._trial(contest, family, [at_once])
                    continue
                if recipe.calibrate not in by_calibration:
                    by_calibration[recipe.calibrate] = self._assignments(contest, recipe)
                yield from self._trial(contest, family, by_calibration[recipe.calibrate])

    def _assignments(self, contest: int, recipe: Recipe) -> list[Assignment]:
        schedule = self._schedule
        folds = range(len(schedule.split.folds))
        plain = map(schedule.final, folds) if self._on_test else schedule.validation(contest)
        return [schedule.adapted(assignment, recipe) for assignment in plain]

    def _families(self) -> Iterator[dict[int, Recipe]]:
        """Candidates that can share a fit. Those with the same preprocessing follow each other."""
        families: dict[tuple[str, str], list[tuple[int, Recipe]]] = defaultdict(list)
        for index in range(len(self._training.candidates)):
            recipe = self._training.recipe_of(index)
            families[f"{recipe.preprocess!r} {recipe.balance}", recipe.family].append((index, recipe))
        most = self._largest_family()
        for key in sorted(families, key=lambda key: key[0]):
            members = sorted(families[key], key=lambda member: member[1].size or 0)
            yield from (dict(members[start : start + most]) for start in range(0, len(members), most))

    def _largest_family(self) -> int:
        schedule, split, all_rows = self._schedule, self._schedule.split, len(self._schedule.dataset)
        asked = len(split.folds[0].validation) if schedule.scored_on == "validation" else all_rows
        rows = asked * split.repeats + min(schedule.sample_size, all_rows)
        return max(MOST_CELLS_OF_A_FAMILY // (rows * schedule.cells_a_row), 1)

    def _trial(
        self, contest: int, family: dict[int, Recipe], assignments: Sequence[Assignment]
    ) -> Iterator[Job]:
        received: dict[int, Sequence[Answer]] = {}

        def receive(fold: int, answers: Sequence[Answer]) -> None:
            received[fold] = answers
            for answer in answers:
                self._remarks.hear(answer)
            if len(received) == len(assignments):
                for place, candidate in enumerate(family):
                    work = [
                        (assignment, received[number][place]) for number, assignment in enumerate(assignments)
                    ]
                    self.cards[contest][candidate] = self.scorer.score(work)
                received.clear()

        for fold, assignment in enumerate(assignments):
            yield Job(assignment, tuple(family.values()), partial(receive, fold))
