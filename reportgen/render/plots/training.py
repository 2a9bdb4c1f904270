"""How a model learns: by epoch, and by the number of training rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from reportgen.render.canvas import Drawing
from reportgen.render.palette import TRAINING, Pen
from reportgen.render.parts import Panel
from reportgen.render.plots import strokes
from reportgen.results import LearningPoint, LossCurve, MetricInfo
from reportgen.text.english import capitalised, counted
from reportgen.text.numbers import format_quantity, format_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def loss_panel(loss: LossCurve, pen: Pen) -> Panel:
    def draw(axes: Axes) -> None:
        axes.set(xlabel="Epoch", ylabel="Loss")
        axes.locator_params(axis="x", integer=True)
        for values, stroke in ((loss.train, TRAINING), (loss.validation, pen)):
            strokes.line(axes, range(1, len(values) + 1), values, stroke)
            if len(values) == 1:
                strokes.dots(axes, [(1, values[0])], stroke.colour)

    reading = f"{capitalised(loss.loss)} on the training rows (grey, dashed)"
    if loss.validation:
        reading += " and the validation rows; where the second turns up, the network overfits."
    else:
        reading += "; a line that still falls at its end could have gone on learning."
    last = format_quantity(loss.train[-1])
    alternative = f"Training loss over {counted(len(loss.train), 'epoch')}, ending at {last}."
    return Panel("Loss by epoch", reading, alternative, Drawing(draw))


def learning_panel(points: Sequence[LearningPoint], info: MetricInfo, pen: Pen) -> Panel:
    def draw(axes: Axes) -> None:
        axes.set(xlabel="Training rows", ylabel=capitalised(info.title))
        rows = [point.rows for point in points]
        strokes.line(axes, rows, [point.train for point in points], TRAINING)
        strokes.line(axes, rows, [point.held_out for point in points], pen)
        strokes.dots(axes, ((p.rows, p.held_out) for p in points if p.held_out is not None), pen.colour)

    reading = (
        "On the training rows (grey, dashed) and the held-out rows; "
        "if the second still improves at its end, more data would help."
    )
    steps = ", ".join(f"{format_value(point.held_out, info)} at {point.rows:,} rows" for point in points)
    return Panel("Learning curve", reading, f"Held-out {info.title}: {steps}.", Drawing(draw))
