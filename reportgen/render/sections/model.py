"""Each model by itself."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from reportgen.render import marks, palette
from reportgen.render.palette import MUTED, VALIDATION, Pen
from reportgen.render.parts import Cell, Figure, Paragraph, Part, Section
from reportgen.render.plots.curves import SPACES, Trace, curve_panel
from reportgen.render.plots.regression import residual_panels
from reportgen.render.plots.scores import calibration_panel, threshold_panel
from reportgen.render.plots.training import learning_panel, loss_panel
from reportgen.render.sections import diagnosis, search
from reportgen.render.sections.classes import class_parts, has_areas_by_class
from reportgen.render.sections.comparison import areas, spread_phrase
from reportgen.render.sections.view import View, threshold_text
from reportgen.results import ModelResult
from reportgen.text.english import quoted, sentence, settings, shortened
from reportgen.text.numbers import format_short

MOST_CLASS_CURVES = 12
MOST_WARNINGS = 4
_PANELS_IN_A_ROW = 3


def models_section(view: View) -> Section:
    in_order = sorted(view.ranked, key=lambda pair: pair[1].kind == "baseline")
    subsections = [
        Section("model", name, list(_parts(view, model, view.pens[name])), mark=marks.swatch(view.pens[name]))
        for name, model in in_order
    ]
    return Section("models", "Each model", subsections=subsections)


def _parts(view: View, model: ModelResult, pen: Pen) -> Iterator[Part]:
    is_described_only = model.kind == "baseline" and len(view.dataset.models) > 1
    yield Paragraph(" ".join(_about(view, model)), "" if is_described_only else "title")
    for warning in model.warnings[:MOST_WARNINGS]:
        yield Paragraph(shortened(warning, 400), "aside", "The estimator warned:")
    if (rest := len(model.warnings) - MOST_WARNINGS) > 0:
        yield Paragraph(f"results.json has {rest:,} more of its warnings.", "aside")
    if is_described_only:
        return
    yield from class_parts(view, model)
    yield from _curves(view, model, pen)
    if model.residuals:
        unit = view.dataset.target.unit
        yield Figure(
            "Errors", residual_panels(model.residuals, pen), f"In {unit}. " * bool(unit) + view.scope()
        )
    yield from diagnosis.parts_tables(view, model)
    yield from search.search_table(view, model)
    yield from _diagnostics(view, model, pen)
    for column, slices in model.slices.items():
        if slices:
            yield diagnosis.slice_table(view, model, pen, column, slices)
    if model.importance:
        yield diagnosis.importance_table(view, model, pen)


def _about(view: View, model: ModelResult) -> Iterator[str]:
    fixed = f" with {settings(model.fixed_params)}" if model.fixed_params else ""
    yield sentence(model.estimator + fixed)
    if model.steps:
        yield sentence(f"Steps: {'; '.join(model.steps)}")
    yield from search.search_sentences(model)
    if model.threshold is not None and model.kind != "baseline":
        rule = f" ({model.threshold_rule})" if model.threshold_rule else ""
        varies = f"; over the folds it ran from {threshold_text(model)}" if model.fold_thresholds else ""
        yield f"A score of {format_short(model.threshold)} or more is called positive{rule}{varies}."
    yield from map(sentence, model.notes)
    if model.kind == "baseline":
        yield "It ignores the features, so a useful model has to beat it."
        if len(predicted := {label for counts in model.confusion.values() for label in counts}) == 1:
            yield f"It predicts {quoted(predicted.pop())} for every row."
        yield "Its scores stand beside the others’ in the leaderboard and the comparison."


def _curves(view: View, model: ModelResult, pen: Pen) -> Iterator[Figure]:
    if view.task.has_threshold:
        yield from _binary_curves(view, model, pen)
    elif model.class_curves:
        yield _class_curves(view, model)


def _binary_curves(view: View, model: ModelResult, pen: Pen) -> Iterator[Figure]:
    candidates = [trial.point for trial in model.tuning if trial.point] if len(model.tuning) > 1 else []
    if not model.curves and not candidates:
        return
    traces = [Trace("test rows", pen, model.curves, model.point, with_spread=True)]
    legend = [Cell("Test rows", areas(model.curves), mark=marks.swatch(pen))]
    if curves := model.validation_curves:
        traces.append(Trace("validation rows", VALIDATION, curves))
        detail = areas(curves)
        legend.append(Cell("Validation rows", detail, mark=marks.swatch(VALIDATION)))
    if candidates:
        legend.append(Cell("Candidates, as tuned", mark=marks.swatch(Pen(MUTED, marker=".", width=0))))
    prevalence = model.curves.prevalence if model.curves else None
    panels = [
        replace(curve_panel(space, traces, prevalence, candidates), follows=space, reading="")
        for space in SPACES
    ]
    if model.sweep:
        panels.append(threshold_panel(model.sweep, model.threshold, pen))
    reading = "The large marker is the operating point." * bool(model.point) + spread_phrase(view, traces)
    yield Figure("Curves", panels, reading.strip(), legend)


def _class_curves(view: View, model: ModelResult) -> Figure:
    weakest = sorted(model.class_curves, key=lambda label: model.class_curves[label].pr.area)
    labels = [label for label in model.class_curves if label in weakest[:MOST_CLASS_CURVES]]
    traces = [
        Trace(label, replace(palette.pen(place), marker="", width=0.9), model.class_curves[label])
        for place, label in enumerate(labels)
    ]
    in_table = has_areas_by_class(view, model)
    legend = [Cell(t.name, "" if in_table else areas(t.curves), mark=marks.swatch(t.pen)) for t in traces]
    reading = "Here a line is a class, not a model." + " Pooled over the folds." * view.has_folds
    if len(labels) < len(view.dataset.labels):
        reading += f" Of {len(view.dataset.labels):,} classes, {len(labels)} common ones are drawn."
    panels = [replace(curve_panel(space, traces, None), reading="") for space in SPACES]
    return Figure("Each class against the rest", panels, reading, legend)


def _diagnostics(view: View, model: ModelResult, pen: Pen) -> Iterator[Figure]:
    searched, panels = search.panels(model, pen), []
    if model.calibration and model.calibration.bins:
        panels.append(calibration_panel(model.calibration, pen, view.task.has_threshold))
    if model.loss and model.loss.train:
        panels.append(loss_panel(model.loss, pen))
    if model.learning_curve:
        panels.append(learning_panel(model.learning_curve, view.primary, pen))
    if len(searched) + len(panels) <= _PANELS_IN_A_ROW and panels:
        searched, panels = [], searched + panels
    if searched:
        yield Figure("The search", searched)
    if panels:
        yield Figure("Diagnostics", panels)
