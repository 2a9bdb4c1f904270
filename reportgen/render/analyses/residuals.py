"""Predicted against actual values, and the residuals."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reportgen.render.analyses.views import view
from reportgen.render.canvas import Drawing
from reportgen.render.context import ModelViewContext, is_bias
from reportgen.render.palette import INK, LineStyle, tint
from reportgen.render.parts import Figure, Panel
from reportgen.render.plots import strokes
from reportgen.render.plots.histogram import histogram_panel, range_text
from reportgen.results.analyses.residuals import Density, Residuals

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PERFECT = LineStyle(INK, (3, 2), width=0.6)
_RESIDUAL = "Actual − predicted"
_SHADES = (0.55, 0.7, 0.85, 1.0)


@view(Residuals, "performance", order=30)
def errors_figure(residuals: Residuals, context: ModelViewContext) -> Iterator[Figure]:
    unit = context.dataset.target.unit
    sign = "A residual is actual minus predicted, so it is positive where the model predicts too low. "
    if any(map(is_bias, context.dataset.metrics.values())):
        sign += "Bias has the opposite sign: predicted minus actual. "
    reading = (f"In {unit}. " if unit else "") + context.once(sign) + context.test_conditions()
    yield Figure("Errors", residual_panels(residuals, context.style), reading)


def residual_panels(residuals: Residuals, style: LineStyle) -> list[Panel]:
    fit, errors = residuals.predicted_by_actual, residuals.residual_by_predicted

    def draw_fit(axes: Axes) -> None:
        axes.set(xlabel="Actual", ylabel="Predicted")
        ends = min(fit.x_range[0], fit.y_range[0]), max(fit.x_range[1], fit.y_range[1])
        strokes.line(axes, ends, ends, _PERFECT)
        _draw_density(axes, fit, style.colour)

    def draw_errors(axes: Axes) -> None:
        axes.set(xlabel="Predicted", ylabel=_RESIDUAL)
        strokes.line(axes, errors.x_range, (0, 0), _PERFECT)
        _draw_density(axes, errors, style.colour)

    return [
        Panel(
            "Predicted against actual",
            "Perfect predictions lie on the diagonal; darker dots hold more rows.",
            f"Actual values from {range_text(fit.x_range)}, predictions from {range_text(fit.y_range)}.",
            Drawing(draw_fit),
        ),
        Panel(
            "Residuals",
            "A curve or a funnel is a pattern that the model missed.",
            f"Residuals from {range_text(errors.y_range)} against the predicted value.",
            Drawing(draw_errors),
        ),
        histogram_panel(
            residuals.histogram,
            "Spread of residuals",
            _RESIDUAL,
            "Ideally narrow and centred on 0.",
            style.colour,
        ),
    ]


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
