"""The reliability diagram."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from reportgen.analyses.calibration import Calibration
from reportgen.render.analyses.views import view
from reportgen.render.canvas import Drawing
from reportgen.render.context import ModelViewContext
from reportgen.render.palette import GUIDE, MUTED
from reportgen.render.parts import Panel
from reportgen.render.plots import strokes
from reportgen.text.numbers import format_p_statement, format_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@view(Calibration, "diagnostics", order=10)
def calibration_panel(calibration: Calibration, context: ModelViewContext) -> Iterator[Panel]:
    bins, style, binary = calibration.bins, context.style, context.task.has_threshold
    if not bins:
        return

    def draw(axes: Axes) -> None:
        strokes.unit_square(axes, "Predicted probability", "Share positive" if binary else "Share right")
        strokes.line(axes, (0, 1), (0, 1), GUIDE)
        strokes.whiskers(axes, ((part.predicted, part.low, part.high) for part in bins), MUTED)
        x, y = [part.predicted for part in bins], [part.observed for part in bins]
        strokes.line(axes, x, y, replace(style, width=0.9))
        strokes.dots(axes, zip(x, y, strict=True), style.colour, 3.4)

    scores = f"Brier score {format_value(calibration.brier, None)}"
    scores += f", calibration error {format_value(calibration.ece, None)}"
    if calibration.p_value is not None:
        scores += f"; the test of calibration gives {format_p_statement(calibration.p_value)}"
    rows = sorted({part.rows for part in bins})
    sizes = f"{rows[0]:,}" if len(rows) == 1 else f"{rows[0]:,} to {rows[-1]:,}"
    subject = "probabilities" if binary else "probabilities of the predicted class"
    reading = (
        f"If the {subject} are right, most whiskers cross the diagonal (bins of {sizes} rows). {scores}."
    )
    yield Panel("Calibration", reading, f"Reliability diagram. {scores}.", Drawing(draw))
