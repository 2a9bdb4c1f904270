"""The old and the new version of a model, drawn over each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from reportgen.history import Diff
from reportgen.history.headline import relative_loss
from reportgen.render import marks, palette
from reportgen.render.canvas import Drawing
from reportgen.render.context import listed_recall
from reportgen.render.palette import LineStyle
from reportgen.render.parts import Cell, Figure, Panel
from reportgen.render.plots import strokes
from reportgen.render.plots.curve_panels import SPACES, Trace, curve_panel
from reportgen.render.sections.compared_curves import areas
from reportgen.results import DatasetResult, ModelResult, Results
from reportgen.tasks import TASKS
from reportgen.text.english import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CLASSES = 10

Drawn = tuple[str, LineStyle, ModelResult]


def overlay(diff: Diff, name: str, old: Results, new: Results) -> Iterator[Figure]:
    before, after = old.datasets[name], new.datasets[name]
    if before.task != after.task:
        return
    drawn, recall = list(_drawn(diff, name, before, after)), listed_recall(after) or "Recall"
    task, remark = (
        TASKS[after.task],
        " A model with several runs shows its first." if any(m.runs for *_, m in drawn) else "",
    )
    if task.has_classes and any(model.curves or model.point for *_, model in drawn):
        traces = [Trace(*each[:2], each[2].curves, each[2].point) for each in drawn]
        prevalences = {trace.curves.prevalence for trace in traces if trace.curves}
        panels = [
            curve_panel(space, traces, min(prevalences) if len(prevalences) == 1 else None, recall)
            for space in SPACES
        ]
        legend = [
            Cell(
                t.name, areas(t.curves), mark=marks.swatch(t.style if t.curves else replace(t.style, width=0))
            )
            for t in traces
        ]
        reading = (
            "Markers are the operating points."
            if task.has_threshold
            else "Each line is the mean over the classes of one class against the rest."
        )
        yield Figure("Curves, old and new", panels, reading + remark, legend)
        return
    drawn = [each for each in drawn if each[2].classes or each[2].residuals]
    legend = [
        Cell(
            label,
            mark=marks.swatch(replace(style, width=0) if task.has_classes else replace(style, marker="")),
        )
        for label, style, _ in drawn
    ]
    if drawn and task.has_classes:
        yield Figure("Classes, old and new", [_recall_panel(drawn, recall)], remark.strip(), legend)
    elif drawn:
        yield Figure(
            "Errors, old and new", _error_panels(drawn), f"Drawn from binned residuals.{remark}", legend
        )


def _drawn(diff: Diff, name: str, old: DatasetResult, new: DatasetResult) -> Iterator[Drawn]:
    """The leader, and one more: an old leader that vanished, or else the model that changed most gravely."""
    moved = [each for each in diff.metrics if each.dataset == name and each.change and not each.baseline]
    moved.sort(
        key=lambda each: (each.verdict == "regression", each.is_notable, each.primary, relative_loss(each))
    )
    vanished = old.leader if old.leader not in new.models else None
    models = dict.fromkeys(filter(None, (new.leader, vanished, *(each.model for each in reversed(moved)))))
    for place, model in enumerate(list(models)[:2]):
        colour = palette.line_style(place).colour
        if model in new.models:
            yield f"{model}, new", LineStyle(colour, marker="o"), new.models[model]
        if model in old.models:
            yield f"{model}, old", LineStyle(palette.tint(colour, 0.6), (3, 1.5), "s"), old.models[model]


def _error_panels(drawn: Sequence[Drawn]) -> list[Panel]:
    """Cumulative shares, since the versions' histograms have different bins."""
    lines = [
        (style, binned.edges, np.cumsum([0, *binned.counts]) / sum(binned.counts))
        for _, style, model in reversed(drawn)
        if model.residuals and (binned := model.residuals.histogram)
    ]

    def draw_sizes(axes: Axes) -> None:
        axes.set(xlabel="Absolute error", ylabel="Share of rows within")
        for style, edges, shares in lines:
            sizes = np.unique(np.abs([0, *edges]))
            within = np.interp(sizes, edges, shares) - np.interp(-sizes, edges, shares)
            strokes.line(axes, sizes.tolist(), within.tolist(), style)

    def draw_signs(axes: Axes) -> None:
        axes.set(xlabel="Residual (actual minus predicted)", ylabel="Share of rows at or below")
        for style, edges, shares in lines:
            strokes.line(axes, edges, shares.tolist(), style)

    return [
        Panel(
            "Size of errors", "Higher is better.", "Distributions of absolute errors.", Drawing(draw_sizes)
        ),
        Panel(
            "Residuals", "Best steep, and centred on 0.", "Distributions of residuals.", Drawing(draw_signs)
        ),
    ]


def _recall_panel(drawn: Sequence[Drawn], recall: str) -> Panel:
    recalls = [{label: each.recall for label, each in model.classes.items()} for *_, model in drawn]
    every = list(dict.fromkeys(label for each in recalls for label in each))
    ranges = {label: np.ptp([each.get(label) or 0 for each in recalls]) for label in every}
    widest = sorted(every, key=lambda label: -ranges[label])[:MOST_CLASSES]
    labels = [label for label in every if label in widest]

    def draw(axes: Axes) -> None:
        axes.set(xlim=(-0.5, len(labels) - 0.5), ylim=(-0.03, 1.03), xlabel="Class", ylabel=recall)
        strokes.ticks(
            axes.xaxis, {at: shortened(label, 40 // len(labels)) for at, label in enumerate(labels)}
        )
        for place, ((_, style, _), by_label) in enumerate(zip(drawn, recalls, strict=True)):
            for at, label in enumerate(labels):
                strokes.point(axes, at + 0.16 * ((len(drawn) - 1) / 2 - place), by_label.get(label), style)

    reading = "Higher is better."
    if len(labels) < len(every):
        reading += f" Of {len(every):,} classes, the {len(labels)} that differ most are drawn."
    return Panel(
        f"{recall} of each class", reading, f"{recall} of each class in both versions.", Drawing(draw)
    )
