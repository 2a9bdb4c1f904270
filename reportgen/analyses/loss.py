"""The loss by epoch, which a network records while it trains."""

from reportgen.analyses.definition import ModelContext, analysis
from reportgen.records import Record


class LossCurve(Record):
    """A network's loss after each epoch, from the first."""

    loss: str
    train: list[float]
    validation: list[float] = []
    train_epochs: list[float] = []
    """Where a log numbers them itself."""
    validation_epochs: list[float] = []


@analysis(LossCurve, title="Loss by epoch")
def loss(model: ModelContext) -> LossCurve | None:
    return model.predictions.loss
