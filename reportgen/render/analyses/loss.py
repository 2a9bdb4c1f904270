"""A network's loss by epoch."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reportgen.render.analyses.views import view
from reportgen.render.canvas import Drawing
from reportgen.render.context import ModelViewContext
from reportgen.render.palette import TRAINING
from reportgen.render.parts import Panel
from reportgen.render.plots import strokes
from reportgen.results.analyses.loss import LossCurve
from reportgen.text.english import capitalised, counted
from reportgen.text.numbers import format_quantity

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@view(LossCurve, "diagnostics", order=20)
def loss_panel(loss: LossCurve, context: ModelViewContext) -> Iterator[Panel]:
    if not loss.train:
        return

    def draw(axes: Axes) -> None:
        axes.set(xlabel="Epoch", ylabel="Loss")
        axes.locator_params(axis="x", integer=True)
        for logged, values, stroke in (
            (loss.train_epochs, loss.train, TRAINING),
            (loss.validation_epochs, loss.validation, context.style),
        ):
            epochs = logged or range(1, len(values) + 1)
            strokes.line(axes, epochs, values, stroke)
            if len(values) == 1:
                strokes.dots(axes, [(epochs[0], values[0])], stroke.colour)

    reading = f"{capitalised(loss.loss)} on the training rows (grey, dashed)"
    if loss.validation:
        reading += " and the validation rows; where the validation loss rises, the network overfits."
    else:
        reading += "; if it is still falling at the right, more epochs may help."
    last = format_quantity(loss.train[-1])
    alternative = f"Training loss over {counted(len(loss.train), 'epoch')}, ending at {last}."
    yield Panel("Loss by epoch", reading, alternative, Drawing(draw))
