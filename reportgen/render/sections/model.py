"""Each model by itself."""

from __future__ import annotations

from collections.abc import Iterator

from reportgen.render import marks
from reportgen.render.analyses import analysis_parts, skipped_parts
from reportgen.render.analyses.curves import curves_figure
from reportgen.render.context import ModelViewContext, ViewContext, threshold_text
from reportgen.render.palette import Pen
from reportgen.render.parts import Figure, Paragraph, Part, Section
from reportgen.render.sections import diagnosis, search
from reportgen.render.sections.classes import class_parts
from reportgen.results import ModelResult
from reportgen.text.english import quoted, sentence, shortened
from reportgen.text.numbers import format_settings, format_short

MOST_WARNINGS = 4
_PANELS_IN_A_ROW = 3


def models_section(context: ViewContext) -> Section:
    in_order = sorted(context.ranked, key=lambda pair: pair[1].kind == "baseline")
    subsections = [
        Section(
            "model",
            name,
            list(_parts(context, model, context.pens[name])),
            mark=marks.swatch(context.pens[name]),
        )
        for name, model in in_order
    ]
    return Section("models", "Each model", subsections=subsections)


def _parts(context: ViewContext, model: ModelResult, pen: Pen) -> Iterator[Part]:
    is_described_only = model.kind == "baseline" and len(context.dataset.models) > 1
    yield Paragraph(" ".join(_about(context, model)), "" if is_described_only else "title")
    for warning in model.warnings[:MOST_WARNINGS]:
        yield Paragraph(shortened(warning, 400), "aside", "The estimator warned:")
    if (rest := len(model.warnings) - MOST_WARNINGS) > 0:
        yield Paragraph(f"results.json has {rest:,} more of its warnings.", "aside")
    if is_described_only:
        return
    yield from class_parts(context, model)
    context = ModelViewContext(context.name, context.dataset, context.confidence, context.pens, model, pen)
    yield from analysis_parts(model, context, "performance")
    if not model.curves:
        yield from curves_figure(None, context)
    yield from diagnosis.parts_tables(context, model)
    yield from search.search_table(context, model)
    yield from _diagnostics(context)
    yield from analysis_parts(model, context, "end")
    yield from skipped_parts(model)


def _about(context: ViewContext, model: ModelResult) -> Iterator[str]:
    fixed = f" with {format_settings(model.fixed_params)}" if model.fixed_params else ""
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


def _diagnostics(context: ModelViewContext) -> Iterator[Figure]:
    searched = search.panels(context.model, context.pen)
    panels = list(analysis_parts(context.model, context, "diagnostics"))
    if len(searched) + len(panels) <= _PANELS_IN_A_ROW and panels:
        searched, panels = [], searched + panels
    if searched:
        yield Figure("The search", searched)
    if panels:
        yield Figure("Diagnostics", panels)
