"""What a check may read, what it reports, and how one is registered."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.errors import listing
from reportgen.metrics.arrays import Array
from reportgen.metrics.definition import Metric
from reportgen.predictions import ModelPredictions
from reportgen.results import Comparison, DatasetResult, Finding, ModelResult
from reportgen.seeds import derive_seed
from reportgen.splits.split import Fold, Rows, Split
from reportgen.text.english import plural
from reportgen.text.numbers import format_value

MAX_NAMED = 5


@dataclass(frozen=True, eq=False)
class AuditContext:
    """One dataset's evaluation. `result` lacks only its findings. `metrics[0]` is the primary metric."""

    dataset: Dataset
    split: Split
    result: DatasetResult
    predictions: Mapping[str, ModelPredictions]
    metrics: tuple[Metric, ...]
    confidence: float
    seed: int
    against_baseline: Mapping[str, Comparison] = field(default_factory=dict)
    """Each model minus the baseline; empty without one."""

    @property
    def primary(self) -> Metric:
        return self.metrics[0]

    @cached_property
    def models(self) -> dict[str, ModelResult]:
        """The user's models: the baseline is never the subject of a finding."""
        return {name: model for name, model in self.result.models.items() if model.kind != "baseline"}

    @cached_property
    def trained(self) -> dict[str, ModelResult]:
        return {name: model for name, model in self.models.items() if model.kind == "trained"}

    @cached_property
    def features(self) -> list[str]:
        """The columns that some model learnt from."""
        return list(self.dataset.kinds) if self.trained else []

    def format(self, value: float, metric: str) -> str:
        """A value of the named metric, written as in the report's tables."""
        return format_value(value, self.result.metrics.get(metric))

    def class_counts(self, rows: Rows | slice = slice(None)) -> Array:
        return np.bincount(self.dataset.truth[rows], minlength=len(self.dataset.labels))

    def sample_folds(self, most: int) -> list[Fold]:
        """Up to `most` folds of the first repeat that have training rows, evenly spaced, with the last."""
        folds = [fold for fold in self.split.folds if fold.repeat == 0 and fold.train_size]
        places = np.linspace(len(folds) - 1, 0, min(most, len(folds))).round().astype(int)
        return [folds[place] for place in places[::-1]]

    def sample_rows(self, rows: Rows, most: int) -> Rows:
        """A seeded sample of `most` of these rows, or all if there are no more."""
        if len(rows) <= most:
            return rows
        generator = np.random.default_rng(derive_seed(self.seed, "audit", len(rows)))
        return rows[np.sort(generator.choice(len(rows), most, replace=False))]


@dataclass(frozen=True)
class Evidence:
    """What a check found, as sentences with their numbers. It is a warning or else a note."""

    message: str
    is_warning: bool = True
    model: str | None = None
    column: str | None = None


def named(noun: str, names: Sequence[str]) -> str:
    """Such as: class "a"; or: classes "a", "b" and 9 more."""
    return f"{noun if len(names) == 1 else plural(noun)} {listing(names, MAX_NAMED)}"


CheckFunction = Callable[[AuditContext], Iterator[Evidence]]


@dataclass(frozen=True)
class Check:
    code: str
    looks_for: str
    advice: str
    function: CheckFunction

    def run(self, context: AuditContext) -> Iterator[Finding]:
        for seen in self.function(context):
            yield Finding(
                code=self.code,
                severity="warning" if seen.is_warning else "note",
                message=seen.message,
                model=seen.model,
                column=seen.column,
                advice=self.advice,
            )


REGISTERED: list[Check] = []


def check(looks_for: str, advice: str) -> Callable[[CheckFunction], CheckFunction]:
    """Register a function as a check. Its name is the code of its findings."""

    def register(function: CheckFunction) -> CheckFunction:
        REGISTERED.append(Check(function.__name__, looks_for, advice, function))
        return function

    return register
