"""What a check may read, what it reports, and how one is registered."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.metrics.arrays import Array
from reportgen.metrics.definition import Metric
from reportgen.predictions import ModelPredictions
from reportgen.results import Comparison, DatasetResult, Finding, ModelResult
from reportgen.seeds import derive_seed
from reportgen.splits.split import Fold, Rows, Split


@dataclass(frozen=True, eq=False)
class AuditContext:
    """One dataset's evaluation. `result` is complete but for its findings, and `metrics[0]` is primary."""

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

    def class_counts(self, rows: Rows | slice = slice(None)) -> Array:
        return np.bincount(self.dataset.truth[rows], minlength=len(self.dataset.labels))

    def sample_folds(self, most: int) -> list[Fold]:
        """Folds of the first repeat that have training rows, evenly spaced and ending with the last."""
        folds = [fold for fold in self.split.folds if fold.repeat == 0 and fold.train_size]
        places = np.linspace(len(folds) - 1, 0, min(most, len(folds))).round().astype(int)
        return [folds[place] for place in places[::-1]]

    def sample_rows(self, rows: Rows, most: int) -> Rows:
        """These rows, or a seeded sample of them."""
        if len(rows) <= most:
            return rows
        generator = np.random.default_rng(derive_seed(self.seed, "audit", len(rows)))
        return rows[np.sort(generator.choice(len(rows), most, replace=False))]


@dataclass(frozen=True)
class Evidence:
    """What a check saw, in plain sentences with their numbers. What is not grave is a note."""

    message: str
    is_warning: bool = True
    model: str | None = None
    column: str | None = None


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
    """Register a function as the check for the finding whose code is its name."""

    def register(function: CheckFunction) -> CheckFunction:
        REGISTERED.append(Check(function.__name__, looks_for, advice, function))
        return function

    return register
