"""The figure of all models' ROC and precision-recall curves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.render import marks
from reportgen.render.context import (
    ViewContext,
)
from reportgen.render.parts import Cell, Figure
from reportgen.render.plots.curves import SPACES, Trace, curve_panel
from reportgen.render.plots.strokes import MOST_BANDS
from reportgen.results import Curves
from reportgen.text.numbers import format_value


def areas(curves: Curves | None) -> str:
    if curves is None:
        return "no scores"
    return f"AUC {format_value(curves.roc.area, None)}, AP {format_value(curves.pr.area, None)}"


def spread_phrase(context: ViewContext, traces: Sequence[Trace]) -> str:
    drawn = [trace.curves.roc for trace in traces if trace.curves and trace.with_spread]
    if any(curve.folds for curve in drawn):
        return " Thin lines are single folds, behind their mean."
    return f" Bands are pointwise {context.level} intervals." if any(curve.band for curve in drawn) else ""


def compared_curves(context: ViewContext) -> Iterator[Figure]:
    models = {name: model for name, model in context.ranked if model.kind != "baseline"}
    scored = [model.curves for model in models.values() if model.curves]
    if not scored:
        return
    traces = [
        Trace(name, context.styles[name], model.curves, model.point, len(scored) <= MOST_BANDS)
        for name, model in models.items()
        if model.curves or model.point
    ]
    panels = [curve_panel(space, traces, scored[0].prevalence) for space in SPACES]
    legend = [
        Cell(t.name, areas(t.curves), mark=marks.swatch(t.style if t.curves else replace(t.style, width=0)))
        for t in traces
    ]
    if context.task.has_threshold:
        reading = "Markers are the models’ operating points." if any(t.point for t in traces) else ""
    else:
        reading = "Each line is the mean over the classes of one class against the rest."
    reading += spread_phrase(context, traces)
    reading += context.first_runs(models)
    reading += f" AUC and AP (average precision) are the areas under the curves. {context.test_conditions()}"
    yield Figure("All thresholds at once", panels, reading.strip(), legend, tall=True)
