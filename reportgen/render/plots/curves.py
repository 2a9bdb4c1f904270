"""ROC and precision-recall space."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from reportgen.analyses.curves import Curves, ThinnedCurve
from reportgen.render.canvas import Drawing
from reportgen.render.palette import GUIDE, MUTED, LineStyle
from reportgen.render.parts import Panel
from reportgen.render.plots import strokes
from reportgen.results import OperatingPoint
from reportgen.text.english import joined
from reportgen.text.numbers import format_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Space = Literal["roc", "pr"]
SPACES: tuple[Space, ...] = ("roc", "pr")
_TITLES = {"roc": "ROC curve", "pr": "Precision–recall curve"}
_READINGS = {
    "roc": "Nearer the top left is better; the diagonal is guessing.",
    "pr": "Higher is better; the level line is guessing.",
}
_AXES = {"roc": ("False positive rate", "True positive rate (recall)"), "pr": ("Recall", "Precision")}


@dataclass(frozen=True)
class Trace:
    """One model's, part's or class's curves, and its operating point."""

    name: str
    style: LineStyle
    curves: Curves | None
    point: OperatingPoint | None = None
    with_spread: bool = False
    """Whether to draw the band, or the folds' curves."""


def curve_panel(
    space: Space, traces: Sequence[Trace], prevalence: float | None, candidates: Sequence[OperatingPoint] = ()
) -> Panel:
    def draw(axes: Axes) -> None:
        strokes.unit_square(axes, *_AXES[space])
        if space == "roc":
            strokes.line(axes, (0, 1), (0, 1), GUIDE)
        elif prevalence is not None:
            strokes.line(axes, (0, 1), (prevalence, prevalence), GUIDE)
        for trace in reversed(traces):
            if trace.curves:
                _draw_curve(axes, getattr(trace.curves, space), trace, steps=space == "pr")
            if trace.point:
                strokes.point(axes, *_place(trace.point, space), trace.style)
        places = (_place(candidate, space) for candidate in candidates)
        known = ((round(x, 2), round(y, 2)) for x, y in places if x is not None and y is not None)
        strokes.dots(axes, known, MUTED)

    areas = [
        f"{trace.name} {format_value(getattr(trace.curves, space).area, None)}"
        for trace in traces
        if trace.curves
    ]
    alternative = f"{_TITLES[space]}. " + (f"Areas: {joined(areas)}." if areas else "Operating points only.")
    reading = _READINGS[space] if space == "roc" or prevalence is not None else "Higher is better."
    return Panel(_TITLES[space], reading, alternative, Drawing(draw))


def _draw_curve(axes: Axes, curve: ThinnedCurve, trace: Trace, steps: bool) -> None:
    if trace.with_spread:
        if curve.band:
            strokes.band(axes, curve.band.x, curve.band.low, curve.band.high, trace.style.colour)
        for fold in curve.folds:
            strokes.line(axes, fold.x, fold.y, replace(trace.style, dashes=(), width=0.4), steps, opacity=0.3)
    strokes.line(axes, curve.x, curve.y, trace.style, steps)


def _place(point: OperatingPoint, space: Space) -> tuple[float | None, float | None]:
    return (point.fpr, point.recall) if space == "roc" else (point.recall, point.precision)
