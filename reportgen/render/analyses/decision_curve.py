"""The decision curves of all models, and their values at a few thresholds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from reportgen.analyses.decision_curve import DecisionCurve
from reportgen.render import marks
from reportgen.render.analyses.views import view
from reportgen.render.canvas import Drawing
from reportgen.render.context import ViewContext
from reportgen.render.palette import FAINT, TRAINING, LineStyle
from reportgen.render.parts import Cell, Column, Figure, Panel, Table
from reportgen.render.plots import strokes
from reportgen.text.english import joined
from reportgen.text.numbers import format_short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TABLE_STEPS = (5, 10, 20, 30, 40)
_MOST_SPANS = 3
_TREAT_ALL, _TREAT_NONE = TRAINING, LineStyle(FAINT, width=1.4)


@view(DecisionCurve, "comparison", order=20)
def decision_parts(by_model: Mapping[str, DecisionCurve], context: ViewContext) -> Iterator[Figure | Table]:
    conditions = f"{context.pointwise_caveats}{context.first_runs(by_model)} {context.test_conditions()}"
    yield _figure(by_model, context, conditions)
    yield _table(by_model, context, conditions)


def _figure(by_model: Mapping[str, DecisionCurve], context: ViewContext, conditions: str) -> Figure:
    first = next(iter(by_model.values()))
    x, has_bands = first.thresholds, len(by_model) <= strokes.MOST_BANDS and first.low[0] is not None
    lines = [first.treat_all, *(each for c in by_model.values() for each in (c.net_benefit, c.high))]
    top = max(abs(value) for values in lines for value in values[:1] if value is not None)
    top = max(top, *(max(curve.net_benefit) for curve in by_model.values())) * 1.05
    floor = -top / 5

    def inside(values: Sequence[float | None]) -> list[float]:
        return [min(max(value or 0, floor), top) for value in values]

    def draw(axes: Axes) -> None:
        strokes.line(axes, (0, x[-1]), (0, 0), _TREAT_NONE)
        strokes.line_above(axes, x, first.treat_all, floor, _TREAT_ALL)
        for name, curve in reversed(list(by_model.items())):
            if has_bands:
                strokes.band(axes, x, inside(curve.low), inside(curve.high), context.styles[name].colour)
            strokes.line_above(axes, x, curve.net_benefit, floor, context.styles[name])
        axes.set(xlim=(0, x[-1]), ylim=(floor, top), xlabel="Threshold probability", ylabel="Net benefit")

    legend = [Cell(name, _ahead(c), mark=marks.swatch(context.styles[name])) for name, c in by_model.items()]
    legend += [
        Cell("Treat all", mark=marks.swatch(_TREAT_ALL)),
        Cell("Treat none", mark=marks.swatch(_TREAT_NONE)),
    ]
    alternative = "; ".join(f"{name}: {_ahead(curve)}" for name, curve in by_model.items()) + "."
    reading = (
        "A row is treated when its probability reaches the threshold. Net benefit is the true positives per "
        "row, less the false positives weighted by the threshold’s odds. A model helps where it lies above "
        f"both treating all and treating none; “ahead” means that paired {context.level} intervals show "
        "this, each threshold taken by itself."
    )
    reading += f" Shading marks pointwise {context.level} intervals." * has_bands + conditions
    return Figure("Decision curve", [Panel("", "", alternative, Drawing(draw))], reading, legend, tall=True)


def _table(by_model: Mapping[str, DecisionCurve], context: ViewContext, conditions: str) -> Table:
    first = next(iter(by_model.values()))
    places = [step - 1 for step in _TABLE_STEPS]
    # Net benefit is at most the share of positives, so rare events need a larger unit.
    per = next((each for each in (100, 1000, 10_000) if each * first.thresholds[-1] >= 25), 100_000)

    def shown(value: float) -> str:
        return f"{round(per * value, 1) + 0.0:,.1f}".replace("-", "−")

    def cell(curve: DecisionCurve, at: int) -> Cell:
        ends = [shown(end) for end in (curve.low[at], curve.high[at]) if end is not None]
        return Cell(shown(curve.net_benefit[at]), " to ".join(ends))

    rows = [[context.model_cell(name), *(cell(c, at) for at in places)] for name, c in by_model.items()]
    rows.append([Cell("Treat all"), *(Cell(shown(first.treat_all[at])) for at in places)])
    columns = [
        Column("Model"),
        *(Column(f"At {format_short(first.thresholds[at])}", "number") for at in places),
    ]
    reading = f"Net true positives in {per:,} rows at some thresholds, over their {context.level} intervals."
    return Table(
        "Net benefit", f"{reading} Treating none gives 0.{conditions}", columns, rows, style="unsorted"
    )


def _ahead(curve: DecisionCurve) -> str:
    spans = [
        f"at {format_short(low)}" if low == high else f"from {format_short(low)} to {format_short(high)}"
        for low, high in curve.spans_ahead()
    ]
    return f"ahead {joined(spans, most=_MOST_SPANS)}" if spans else "not shown to be ahead anywhere"
