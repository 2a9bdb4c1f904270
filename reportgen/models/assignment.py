"""What a fit is given, and what it gives back."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from reportgen.models.recipe import Recipe
from reportgen.seeds import derive_seed

Rows = NDArray[np.intp]
Array = NDArray[Any]
Kind = Literal["values", "labels", "decisions", "probabilities"]


@dataclass(frozen=True, eq=False)
class Assignment:
    """Train on the pool's rows that are not withheld, then answer for the `asked` rows."""

    pool: Rows
    withheld: Rows
    asked: Rows
    seed: int
    calibration: tuple[Assignment, ...] = ()
    """Folds of the training rows, whose answers fit the calibrator."""
    sample_size: int = 0
    """Also answer for a sample of at most so many training rows."""
    traced: bool = False
    """Record a network's loss on the asked rows after each epoch."""
    shuffles: int = 0
    """Also answer so many times for each feature, with that feature shuffled among the asked rows."""
    reseeded: bool = False
    """The seed overrides a `random_state` in the spec."""
    one_by_one: bool = False
    """Leave-one-out: each asked row is answered by a fit on all the other rows."""

    @property
    def train(self) -> Rows:
        return np.setdiff1d(self.pool, self.withheld, assume_unique=True)

    @cached_property
    def train_sample(self) -> Rows:
        return some_rows(self.train, self.sample_size, derive_seed(self.seed, "train sample"))

    @cached_property
    def rows_key(self) -> str:
        digest = hashlib.sha256(f"{len(self.pool)},{len(self.withheld)};".encode())
        for rows in (self.pool, self.withheld, self.asked):
            digest.update(np.ascontiguousarray(rows, dtype="<i8").data)
        return digest.hexdigest()

    @cached_property
    def key(self) -> str:
        wishes = (self.seed, self.sample_size, self.traced, self.shuffles, self.reseeded, self.one_by_one)
        return repr((self.rows_key, wishes, [fold.key for fold in self.calibration]))


@dataclass(frozen=True, eq=False)
class Answer:
    """One recipe's work on one assignment.

    An array has an entry for each row: a value, a class code, the positive class's score, or with many
    classes a score for each label.
    """

    kind: Kind = "values"
    asked: Array | None = None
    on_train: Array | None = None
    """For the assignment's sample of training rows."""
    shuffled: Array | None = None
    """By feature, shuffle and row."""
    losses: Array | None = None
    """The training loss by epoch, and below it the loss on the asked rows."""
    error: str | None = None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    repeatable: bool = True
    """False for a failure that may not happen again, such as a lack of memory."""

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


@dataclass(frozen=True, eq=False)
class Order:
    """One assignment for recipes of one family."""

    dataset: str
    assignment: Assignment
    recipes: tuple[Recipe, ...]


@dataclass(frozen=True, eq=False)
class Delivery:
    answers: list[Answer]
    seconds: float


def some_rows(rows: Rows, most: int, seed: int) -> Rows:
    """All the rows, or a seeded sample of them, rising."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
