"""The learning curve: whether more training rows would help."""

from reportgen.analyses.definition import ModelContext, analysis
from reportgen.records import Record


class LearningPoint(Record):
    """The primary metric after training on so many rows."""

    rows: int
    train: float | None
    held_out: float | None


@analysis(list[LearningPoint], title="Learning curve", key="learning_curve", needs=("fits",), verified=False)
def learning_curve(model: ModelContext) -> list[LearningPoint]:
    """The primary metric after training on growing shares of the rows."""
    return list(model.predictions.learning_curve)
