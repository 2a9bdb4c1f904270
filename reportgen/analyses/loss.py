"""The loss by epoch, which a network records while it trains."""

from reportgen.analyses.definition import ModelContext, analysis
from reportgen.results.analyses.loss import LossCurve


@analysis()
def loss(model: ModelContext) -> LossCurve | None:
    return model.predictions.loss
