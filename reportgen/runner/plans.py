"""What will be run, settled before the first fit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from reportgen.data.dataset import Dataset
from reportgen.metrics.definition import Metric
from reportgen.models.recipe import Recipe
from reportgen.results import Params
from reportgen.runner.schedule import Schedule
from reportgen.runner.thresholds import ThresholdRule
from reportgen.spec import Spec
from reportgen.splits import Split
from reportgen.usercode import UserCode


@dataclass(frozen=True, eq=False)
class Training:
    recipe: Recipe
    grid: tuple[Params, ...]
    """The candidates, in order; empty for a model without a grid."""
    grid_size: int
    fixed_params: Params
    seeds: int
    source: str | None
    """A hash of the code that is not scikit-learn's; None where it is unknown, and fits cannot be kept."""

    @property
    def candidates(self) -> tuple[Params, ...]:
        return self.grid or ({},)

    def recipe_of(self, candidate: int) -> Recipe:
        return self.recipe.varied(self.candidates[candidate])


@dataclass(frozen=True, eq=False)
class ModelPlan:
    name: str
    estimator: str
    threshold: ThresholdRule = field(default_factory=ThresholdRule)
    training: Training | None = None
    """None for the baseline and for ready predictions."""
    is_ready: bool = False
    fits: int = 0
    notes: tuple[str, ...] = ()

    @property
    def candidates(self) -> int:
        return len(self.training.candidates) if self.training else 0

    @property
    def needs_search(self) -> bool:
        return self.training is not None and (bool(self.training.grid) or self.threshold.is_tuned)


@dataclass(frozen=True, eq=False)
class DatasetPlan:
    spec: Spec
    schedule: Schedule
    metrics: tuple[Metric, ...]
    """Those to report, the primary one first."""
    tuning_metric: Metric
    models: tuple[ModelPlan, ...]
    code: UserCode
    versions: Mapping[str, str]

    @property
    def dataset(self) -> Dataset:
        return self.schedule.dataset

    @property
    def split(self) -> Split:
        return self.schedule.split
