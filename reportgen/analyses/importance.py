"""Permutation importance: which columns a model relies on."""

from reportgen.analyses.definition import ModelContext, analysis
from reportgen.records import Record


class Importance(Record):
    """How much the primary metric worsens on held-out rows when a column is shuffled."""

    column: str
    worsening: float
    std: float


@analysis(list[Importance], title="Permutation importance", key="importance", needs=("fits",), verified=False)
def importance(model: ModelContext) -> list[Importance]:
    """Permutation importance on held-out rows."""
    return list(model.predictions.importance)
