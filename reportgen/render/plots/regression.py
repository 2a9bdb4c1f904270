"""Predicted against actual values, and the residuals."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import TYPE_CHECKING

from reportgen.render.canvas import Drawing
from reportgen.render.palette import INK, Pen, tint
from reportgen.render.parts import Panel
from reportgen.render.plots import strokes
from reportgen.results import Density, Histogram, Residuals
from reportgen.text.numbers import format_quantity

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PERFECT = Pen(INK, (3, 2), width=0.6)
_SHADES = (0.55, 0.7, 0.85, 1.0)


def residual_panels(residuals: Residuals, pen: Pen) -> list[Panel]:
    fit, errors = residuals.predicted_by_actual, residuals.residual_by_predicted

    def draw_fit(axes: Axes) -> None:
        axes.set(xlabel="Actual", ylabel="Predicted")
        ends = min(fit.x_range[0], fit.y_range[0]), max(fit.x_range[1], fit.y_range[1])
        strokes.line(axes, ends, ends, _PERFECT)
        _draw_density(axes, fit, pen.colour)

    def draw_errors(axes: Axes) -> None:
        axes.set(xlabel="Predicted", ylabel="Residual")
        strokes.line(axes, errors.x_range, (0, 0), _PERFECT)
        _draw_density(axes, errors, pen.colour)

    return [
        Panel(
            "Predicted against actual",
            "Perfect predictions lie on the diagonal; darker dots hold more rows.",
            f"Actual values from {_span(fit.x_range)}, predictions from {_span(fit.y_range)}.",
            Drawing(draw_fit),
        ),
        Panel(
            "Residuals",
            "Actual minus predicted. A bend or a funnel is a pattern that the model missed.",
            f"Residuals from {_span(errors.y_range)} against the predicted value.",
            Drawing(draw_errors),
        ),
        histogram_panel(
            residuals.histogram,
            "Spread of residuals",
            "Residual",
            "Best narrow and centred on 0.",
            pen.colour,
        ),
    ]


def histogram_panel(histogram: Histogram, title: str, label: str, reading: str, colour: str) -> Panel:
    def draw(axes: Axes) -> None:
        axes.stairs(histogram.counts, histogram.edges, fill=True, color=tint(colour, 0.6), zorder=2)
        axes.set(xlabel=label, ylabel="Rows")
        axes.locator_params(axis="y", integer=True)

    alternative = f"Histogram of values from {_span((histogram.edges[0], histogram.edges[-1]))}."
    return Panel(title, reading, alternative, Drawing(draw))


def _draw_density(axes: Axes, density: Density, colour: str) -> None:
    fullest = math.log(max([*density.counts, 4]))
    by_shade = defaultdict(list)
    for column, row, count in zip(density.columns, density.rows, density.counts, strict=False):
        place = _centre(column, density.x_range, density.bins), _centre(row, density.y_range, density.bins)
        by_shade[round(math.log(max(count, 1)) / fullest * (len(_SHADES) - 1))].append(place)
    for shade in sorted(by_shade):
        strokes.dots(
            axes, by_shade[shade], tint(colour, _SHADES[shade]), 2.6 if len(density.counts) > 100 else 3.4
        )


def _centre(index: int, ends: tuple[float, float], bins: int) -> float:
    return ends[0] + (index + 0.5) * (ends[1] - ends[0]) / bins


def _span(ends: tuple[float, float]) -> str:
    return f"{format_quantity(ends[0])} to {format_quantity(ends[1])}"
