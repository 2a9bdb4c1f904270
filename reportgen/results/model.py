"""What is known of one model on one dataset."""

from typing import Literal

from reportgen.results.figures import (
    Calibration,
    Curves,
    Importance,
    LearningPoint,
    LossCurve,
    OperatingPoint,
    Residuals,
    ThresholdSweep,
)
from reportgen.results.record import Params, Record


class Estimate(Record):
    """A metric's value and interval. `reason` says why either is missing, or what to bear in mind."""

    value: float | None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    approximate: bool = False
    reason: str | None = None
    pooled: float | None = None
    is_pooled: bool = False
    """True where `value` is the pooled value instead of the mean over folds."""
    folds: list[float | None] = []


class ClassScores(Record):
    precision: float | None
    recall: float | None
    f1: float | None
    support: int


class Trial(Record):
    """One candidate of a search, scored by the tuning metric."""

    params: Params
    score: float | None
    error: str | None = None
    std_error: float | None = None
    train_score: float | None = None
    point: OperatingPoint | None = None


class Search(Record):
    """How the candidates were compared. Candidates are numbered by their place in `tuning`, from 0."""

    metric: str
    title: str
    better: Literal["higher", "lower", "zero"]
    scored_on: Literal["validation", "inner_folds", "test"]
    chosen: int
    inner_folds: int | None = None
    grid_size: int
    """Exceeds the number of trials when the search was random."""
    select: Literal["best", "one_se"] = "best"
    refitted: bool = True
    fold_winners: list[int] = []
    choice_by_metric: dict[str, int | None] = {}


class Spread(Record):
    """How a metric varies over seeds or over repeats of the split."""

    values: list[float]
    mean: float
    std: float


class Slice(Record):
    rows: int
    metrics: dict[str, Estimate]
    p_value: float | None = None
    """Of the primary metric being no worse here than on the other rows; not adjusted."""


class ModelResult(Record):
    estimator: str
    kind: Literal["trained", "ready", "baseline"]
    steps: list[str] = []
    fixed_params: Params = {}
    params: Params
    threshold: float | None
    """Where each fold tuned its own, their median."""
    threshold_rule: str | None = None
    fold_thresholds: list[float] = []
    metrics: dict[str, Estimate]
    train_metrics: dict[str, float | None] = {}
    validation_metrics: dict[str, float | None] = {}
    seed_spread: dict[str, Spread] = {}
    repeat_spread: dict[str, Spread] = {}
    confusion: dict[str, dict[str, int]]
    classes: dict[str, ClassScores]
    slices: dict[str, dict[str, Slice]]
    search: Search | None = None
    tuning: list[Trial]
    point: OperatingPoint | None = None
    curves: Curves | None = None
    """With many classes, the mean over the classes of each one's curve against the rest."""
    class_curves: dict[str, Curves] = {}
    """Each class against the rest; the commonest classes only, where there are very many."""
    validation_curves: Curves | None = None
    sweep: ThresholdSweep | None = None
    calibration: Calibration | None = None
    residuals: Residuals | None = None
    loss: LossCurve | None = None
    importance: list[Importance] = []
    learning_curve: list[LearningPoint] = []
    warnings: list[str] = []
    notes: list[str] = []
