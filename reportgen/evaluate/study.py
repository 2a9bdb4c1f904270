"""One dataset's predictions, lined up with the truth."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.inference import Design
from reportgen.metrics.definition import Metric
from reportgen.metrics.sample import Sample
from reportgen.predictions import BASELINE, ModelPredictions, Output
from reportgen.seeds import derive_seed
from reportgen.spec import Spec
from reportgen.splits import Split


@dataclass(frozen=True, eq=False)
class Study:
    """A dataset, its split and what each model answered. The first metric is the primary one."""

    spec: Spec
    dataset: Dataset
    split: Split
    metrics: tuple[Metric, ...]
    models: tuple[ModelPredictions, ...]

    @property
    def primary(self) -> Metric:
        return self.metrics[0]

    def is_baseline(self, model: str) -> bool:
        return self.spec.baseline and model == BASELINE

    def pool(self, outputs: list[Output]) -> Sample:
        return self.dataset.sample(Output.joined(outputs))

    @cached_property
    def held_out(self) -> dict[str, Sample]:
        """Each model's answers for the test rows of every fold, in the order of `design`."""
        return {model.name: self.pool([fold.test for fold in model.folds]) for model in self.models}

    @cached_property
    def design(self) -> Design:
        """How the held-out rows came about, which decides what an honest interval is."""
        dataset, split = self.dataset, self.split
        rows = np.concatenate([fold.test for fold in split.folds])
        tested = np.array([len(fold.test) for fold in split.folds])
        trained = np.array([len(fold.pool) for fold in split.folds]) - tested
        is_single = len(split.folds) == 1
        in_time = split.strategy in ("time", "predefined", "none")
        return Design(
            scheme="single"
            if is_single
            else "leave_one_out"
            if split.strategy == "leave_one_out"
            else "folds",
            confidence=self.spec.confidence,
            seed=derive_seed(self.spec.seed, "intervals"),
            rows=rows,
            folds=None if is_single else np.repeat(np.arange(len(tested)), tested),
            groups=dataset.groups.codes[rows] if dataset.groups else None,
            times=dataset.times.ranks[rows] if dataset.times and in_time else None,
            test_train_ratio=float(tested.sum() / max(trained.sum(), 1)),
        )
