"""The primary metric by the number of training rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from reportgen.render.analyses.views import view
from reportgen.render.canvas import Drawing
from reportgen.render.context import ModelViewContext
from reportgen.render.palette import TRAINING
from reportgen.render.parts import Panel
from reportgen.render.plots import strokes
from reportgen.results.analyses.learning_curve import LearningPoint
from reportgen.text.english import capitalised
from reportgen.text.numbers import format_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@view(list[LearningPoint], "diagnostics", order=30)
def learning_panel(points: Sequence[LearningPoint], context: ModelViewContext) -> Iterator[Panel]:
    info, style = context.primary, context.style

    def draw(axes: Axes) -> None:
        axes.set(xlabel="Training rows", ylabel=capitalised(info.title))
        rows = [point.rows for point in points]
        strokes.line(axes, rows, [point.train for point in points], TRAINING)
        strokes.line(axes, rows, [point.held_out for point in points], style)
        strokes.dots(axes, ((p.rows, p.held_out) for p in points if p.held_out is not None), style.colour)

    reading = (
        "On the training rows (grey, dashed) and the held-out rows; "
        "if the held-out score is still improving at the right, more data would help."
    )
    steps = ", ".join(f"{format_value(point.held_out, info)} at {point.rows:,} rows" for point in points)
    yield Panel("Learning curve", reading, f"Held-out {info.title}: {steps}.", Drawing(draw))
