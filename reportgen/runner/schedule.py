"""Which rows each fit trains on and answers for. All models of a dataset get the same ones."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.models.assignment import Assignment, Rows
from reportgen.models.least_squares import has_closed_form
from reportgen.models.recipe import Recipe
from reportgen.seeds import derive_seed
from reportgen.spec.model import TuningSpec
from reportgen.splits import Fold, Split, inner_folds

# Scores on training and validation rows are a diagnosis, which more rows or folds would not change.
DIAGNOSED_FOLDS = 20
MOST_SAMPLED = 20_000
FEWEST_SAMPLED = 2_000
_SAMPLED_CELLS = 2_000_000
_SAMPLED_OF_THE_RARER_CLASS = 500


@dataclass(frozen=True, eq=False)
class Schedule:
    dataset: Dataset
    split: Split
    tuning: TuningSpec
    seed: int
    _validations: dict[int, tuple[Assignment, ...]] = field(default_factory=dict)

    @property
    def scored_on(self) -> Literal["validation", "inner_folds", "test"]:
        if self.tuning.using == "test":
            return "test"
        return "validation" if self.has_validation_part else "inner_folds"

    @property
    def has_validation_part(self) -> bool:
        return len(self.split.folds[0].validation) > 0

    @property
    def diagnosed(self) -> range:
        return range(min(len(self.split.folds), DIAGNOSED_FOLDS))

    @property
    def cells_a_row(self) -> int:
        """Roughly how many numbers an answer holds for each row."""
        return max(len(self.dataset.labels) - 1, 1)

    @property
    def sample_size(self) -> int:
        """How many of its training rows a model answers for."""
        return min(max(_SAMPLED_CELLS // max(len(self.dataset.labels), 1), FEWEST_SAMPLED), MOST_SAMPLED)

    def validation(self, index: int) -> tuple[Assignment, ...]:
        """All that tuning sees of one outer fold. Its test rows are not even in the pool."""
        if index in self._validations:
            return self._validations[index]
        fold = self.split.folds[index]
        rows, seed = np.setdiff1d(fold.pool, fold.test, assume_unique=True), self._seed(fold)
        if len(fold.validation):
            parts: tuple[Assignment, ...] = (Assignment(rows, fold.validation, fold.validation, seed),)
        else:
            parts = self.inner(rows, seed)
        if index in self.diagnosed:
            parts = (replace(parts[0], sample_size=self.sample_size, traced=index == 0), *parts[1:])
            self._validations[index] = parts
        return parts

    def inner(self, rows: Rows, seed: int) -> tuple[Assignment, ...]:
        folds = inner_folds(
            self.dataset, self.split, rows, self.tuning.folds, derive_seed(seed, "inner folds")
        )
        return tuple(
            Assignment(fold.pool, fold.test, fold.test, derive_seed(seed, "inner", number))
            for number, fold in enumerate(folds)
        )

    def final(self, index: int, further_seed: int = 0) -> Assignment:
        """The fit that meets a fold's test rows."""
        fold = self.split.folds[index]
        withheld, seed = self.withheld(fold), self._seed(fold)
        if further_seed:
            return Assignment(
                fold.pool, withheld, fold.test, derive_seed(seed, "seed", further_seed), reseeded=True
            )
        sample_size = self.sample_size if index in self.diagnosed else 0
        return Assignment(fold.pool, withheld, fold.test, seed, sample_size=sample_size)

    def withheld(self, fold: Fold) -> Rows:
        """The rows that a fold's final fit does not train on."""
        if self.tuning.refit or not len(fold.validation):
            return fold.test
        return np.union1d(fold.test, fold.validation)

    def all_at_once(self, recipe: Recipe) -> Assignment | None:
        """One assignment in place of every fold's, where a closed form gives the same answers."""
        if self._one_by_one is None or not has_closed_form(self.dataset, recipe):
            return None
        return self._one_by_one

    def adapted(self, assignment: Assignment, recipe: Recipe) -> Assignment:
        """With folds for a calibrator, and fewer training rows to answer for where answering is slow."""
        if recipe.answers_slowly and assignment.sample_size:
            assignment = replace(
                assignment, sample_size=min(self._enough_rows(assignment.train), assignment.sample_size)
            )
        if recipe.calibrate != "none":
            assignment = replace(assignment, calibration=self.calibration(assignment))
        return assignment

    def _enough_rows(self, rows: Rows) -> int:
        if not self.dataset.task.has_threshold:
            return FEWEST_SAMPLED
        rarer = max(int(np.bincount(self.dataset.truth[rows], minlength=2).min()), 1)
        return max(_SAMPLED_OF_THE_RARER_CLASS * len(rows) // rarer, FEWEST_SAMPLED)

    def calibration(self, assignment: Assignment) -> tuple[Assignment, ...]:
        return self.inner(assignment.train, derive_seed(assignment.seed, "calibrate"))

    @cached_property
    def _one_by_one(self) -> Assignment | None:
        folds = self.split.folds
        if self.split.strategy != "leave_one_out" or self.has_validation_part:
            return None
        tested = np.concatenate([fold.test for fold in folds])
        is_row_by_row = len(folds) == len(tested) and np.array_equal(tested, folds[0].pool)
        return replace(self.final(0), asked=tested, one_by_one=True) if is_row_by_row else None

    def _seed(self, fold: Fold) -> int:
        return derive_seed(self.seed, "fit", self.dataset.name, fold.repeat, fold.number)
