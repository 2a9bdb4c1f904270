"""What a classifier's scores mean: the threshold's trade-off, and calibration."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from reportgen.render import marks
from reportgen.render.canvas import Drawing
from reportgen.render.palette import FAINT, GUIDE, INK, MUTED, Pen
from reportgen.render.parts import Cell, Panel
from reportgen.render.plots import strokes
from reportgen.results import Calibration, ThresholdSweep
from reportgen.text.numbers import format_p_statement, format_short, format_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def threshold_range(sweep: ThresholdSweep) -> tuple[float, float]:
    """The values of the axis's ends, its margins aside."""
    low, high = sweep.thresholds[0], sweep.thresholds[-1]
    if low >= 0 and high <= 1.001:
        return 0, 1
    return (low, high) if low < high else (low - 1, high + 1)


def threshold_panel(sweep: ThresholdSweep, threshold: float | None, pen: Pen) -> Panel:
    lines = {
        "Recall": (sweep.recall, Pen(pen.colour)),
        "Precision": (sweep.precision, Pen(INK, (3, 1.5), width=0.8)),
        "F1": (sweep.f1, Pen(FAINT, width=1.8)),
    }

    def draw(axes: Axes) -> None:
        strokes.unit_square(axes, "Threshold", "Value", threshold_range(sweep))
        if threshold is not None:
            strokes.line(axes, (threshold, threshold), (0, 1), GUIDE)
        for values, stroke in reversed(lines.values()):
            strokes.line(axes, sweep.thresholds, values, stroke)

    legend = [Cell(name, mark=marks.swatch(stroke)) for name, (_, stroke) in lines.items()]
    reading = "" if threshold is None else f"The upright line is the threshold, {format_short(threshold)}."
    alternative = "Recall, precision and F1 as the threshold moves."
    return Panel("Threshold trade-off", reading, alternative, Drawing(draw), legend, follows="threshold")


def calibration_panel(calibration: Calibration, pen: Pen, binary: bool) -> Panel:
    bins = calibration.bins

    def draw(axes: Axes) -> None:
        strokes.unit_square(axes, "Predicted probability", "Share positive" if binary else "Share right")
        strokes.line(axes, (0, 1), (0, 1), GUIDE)
        strokes.whiskers(axes, ((part.predicted, part.low, part.high) for part in bins), MUTED)
        x, y = [part.predicted for part in bins], [part.observed for part in bins]
        strokes.line(axes, x, y, replace(pen, width=0.9))
        strokes.dots(axes, zip(x, y, strict=True), pen.colour, 3.4)

    scores = f"Brier score {format_value(calibration.brier, None)}"
    scores += f", calibration error {format_value(calibration.ece, None)}"
    if calibration.p_value is not None:
        scores += f"; the test of calibration gives {format_p_statement(calibration.p_value)}"
    rows = sorted({part.rows for part in bins}) or [0]
    sizes = f"{rows[0]:,}" if len(rows) == 1 else f"{rows[0]:,} to {rows[-1]:,}"
    subject = "probabilities" if binary else "probabilities of the predicted class"
    reading = f"If the {subject} are right, the whiskers cross the diagonal (bins of {sizes} rows). {scores}."
    return Panel("Calibration", reading, f"Reliability diagram. {scores}.", Drawing(draw))
