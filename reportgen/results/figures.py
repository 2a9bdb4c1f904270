"""The numbers behind each figure, thinned or binned so that no data row is stored."""

from reportgen.results.record import Record


class Line(Record):
    x: list[float]
    y: list[float]


class Band(Record):
    """Pointwise intervals around a curve."""

    x: list[float]
    low: list[float]
    high: list[float]


class Curve(Line):
    """ROC points are joined straight. A PR point's precision holds from the recall before it to its own."""

    area: float
    """Of the whole curve over the pooled rows: ROC AUC, or average precision."""
    band: Band | None = None
    folds: list[Line] = []


class Curves(Record):
    roc: Curve
    pr: Curve
    prevalence: float
    """The share of positives: the precision of guessing."""


class OperatingPoint(Record):
    fpr: float | None
    recall: float | None
    precision: float | None


class ThresholdSweep(Record):
    """Unweighted counts at each of some rising thresholds, the model's own among them."""

    thresholds: list[float]
    tp: list[int]
    fp: list[int]
    positives: int
    negatives: int
    precision: list[float | None]
    recall: list[float | None]
    f1: list[float | None]


class CalibrationBin(Record):
    predicted: float
    observed: float
    low: float
    high: float
    rows: int


class Calibration(Record):
    """With many classes, the bins hold the probability of the predicted class and how often it was right."""

    bins: list[CalibrationBin]
    brier: float | None
    ece: float | None
    p_value: float | None = None
    """Of the hypothesis that the probabilities are right."""


class Histogram(Record):
    edges: list[float]
    counts: list[int]


class Density(Record):
    """A scatter plot as the counts of an even grid's occupied cells."""

    x_range: tuple[float, float]
    y_range: tuple[float, float]
    bins: int
    columns: list[int]
    rows: list[int]
    counts: list[int]


class Residuals(Record):
    """A residual is the actual value minus the predicted one."""

    predicted_by_actual: Density
    residual_by_predicted: Density
    histogram: Histogram


class LossCurve(Record):
    """A network's loss after each epoch, from the first."""

    loss: str
    train: list[float]
    validation: list[float] = []


class LearningPoint(Record):
    """The primary metric after training on so many rows."""

    rows: int
    train: float | None
    held_out: float | None


class Importance(Record):
    """How much the primary metric worsens on held-out rows when a column is shuffled."""

    column: str
    worsening: float
    std: float


class Lead(Record):
    """The model with the highest recall over a range of false positive rates; None for a tie."""

    model: str | None
    fpr_from: float
    fpr_to: float
