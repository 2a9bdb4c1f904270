"""Each model's own section."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from rich.filesize import decimal

from reportgen.render import marks
from reportgen.render.analyses import analysis_parts, skipped_parts
from reportgen.render.context import (
    MOST_METRIC_COLUMNS,
    ModelViewContext,
    ViewContext,
    first_run,
    in_even_groups,
    threshold_span,
    value_cell,
)
from reportgen.render.palette import LineStyle
from reportgen.render.parts import Cell, Column, Figure, Paragraph, Part, Section, Table
from reportgen.render.sections import search
from reportgen.render.sections.confusion import class_parts
from reportgen.render.table_layout import shown_count
from reportgen.render.wording import with_quoted_keys
from reportgen.results import MetricInfo, ModelResult, SavedFile, Spread
from reportgen.text.english import counted, in_prose, joined, quoted, sentence, shortened
from reportgen.text.numbers import estimate_scale, format_settings, format_short, format_value

MOST_WARNINGS = 4
_PANELS_IN_A_ROW = 3


def models_section(context: ViewContext) -> Section:
    in_order = sorted(context.ranked, key=lambda pair: pair[1]._is_baseline)
    subsections = [
        Section(
            "model",
            name,
            [_captioned(part, model, context) for part in _parts(context, model, context.styles[name])],
            mark=marks.swatch(context.styles[name]),
        )
        for name, model in in_order
    ]
    parts = []
    if len(context.dataset._user_models) > 1:
        parts.append(Paragraph("Each kind of table and figure is explained where it first appears.", "aside"))
    return Section("models", "Each model", parts, subsections=subsections)


def _parts(context: ViewContext, model: ModelResult, style: LineStyle) -> Iterator[Part]:
    is_described_only = model._is_baseline and len(context.dataset.models) > 1
    yield Paragraph(" ".join(_about(context, model)), "" if is_described_only else "title")
    shown = shown_count(len(model.warnings), MOST_WARNINGS)
    for warning in model.warnings[:shown]:
        yield Paragraph(shortened(warning, 400), "aside", "The estimator warned:")
    if (rest := len(model.warnings) - shown) > 0:
        yield Paragraph(f"It gave {rest:,} more warnings.", "aside")
    if is_described_only:
        return
    yield from class_parts(context, model)
    context = ModelViewContext(**vars(context), model=model, style=style)
    yield from analysis_parts(model, context, "performance")
    yield from _scores_by_part(context, model)
    yield from search.search_table(context, model)
    yield from _diagnostics(context)
    yield from analysis_parts(model, context, "end")
    yield from skipped_parts(model)


def _captioned(part: Part, model: ModelResult, context: ViewContext) -> Part:
    """A figure names its run, and drops the panels' notes that an earlier figure gave."""
    if not isinstance(part, Figure):
        return part
    notes = {note: context.once(note) for note in dict.fromkeys(panel.reading for panel in part.panels)}
    panels = [replace(panel, reading=notes[panel.reading]) for panel in part.panels]
    return replace(part, panels=panels, reading=(part.reading + first_run(model)).strip())


def _about(context: ViewContext, model: ModelResult) -> Iterator[str]:
    fixed = f" with {format_settings(model.fixed_params)}" if model.fixed_params else ""
    yield sentence(model.estimator + fixed)
    if model.saved:
        yield from _about_saved(model.saved)
    if model.runs:
        yield (
            f"Its metrics, slices and paired tests are means over {len(model.runs)} runs, and allow for the "
            f"spread between them. The rest of this section describes run {model.runs[0]}."
        )
    if model.direction == "lower" and model.threshold is None:
        yield "A lower score means the positive class."
    if model.steps:
        yield sentence(f"Steps: {'; '.join(model.steps)}")
    if rounds := sorted(model.best_rounds):
        span = f"from {rounds[0]:,} to {rounds[-1]:,} over the folds"
        yield f"The best round was {span if rounds[0] < rounds[-1] else f'{rounds[0]:,}'}."
    yield from search.search_sentences(model)
    if model.threshold is not None and not model._is_baseline:
        rule = f" ({model.threshold_rule})" if model.threshold_rule else ""
        varies = f"; over the folds it ranged from {threshold_span(model)}" if model.fold_thresholds else ""
        side = "less" if model.direction == "lower" else "more"
        yield f"A score of {format_short(model.threshold)} or {side} counts as positive{rule}{varies}."
    yield from (sentence(with_quoted_keys(note)) for note in model.notes)
    if model._is_baseline:
        yield "A useful model has to beat it."
        yield from _baseline_rules(context, model)
        yield "Its scores are in the leaderboard and the comparison."


def _about_saved(saved: SavedFile) -> Iterator[str]:
    if saved.size is not None:
        yield f"It takes {decimal(saved.size)} on disk."
    if (logged := saved.reproduction) and not (logged.differing or logged.is_too_coarse):
        rows = counted(logged.rows, "test row")
        yield f"It gives the {logged.compared} logged in {quoted(logged.column)}, on {rows}."


def _baseline_rules(context: ViewContext, model: ModelResult) -> Iterator[str]:
    for rule in dict.fromkeys(model.rules.values()):
        titles = [in_prose(context.dataset.metrics[m].title) for m, own in model.rules.items() if own == rule]
        yield f"For {joined(titles, most=len(titles))} it {rule}."
    predicted = {label for counts in model.confusion.values() for label in counts}
    if not model.rules and len(predicted) == 1:
        yield f"It predicts {quoted(predicted.pop())} for every row."


def _diagnostics(context: ModelViewContext) -> Iterator[Figure]:
    searched = search.panels(context.model, context.style, context.recall_title)
    panels = list(analysis_parts(context.model, context, "diagnostics"))
    if len(searched) + len(panels) <= _PANELS_IN_A_ROW and panels:
        searched, panels = [], searched + panels
    if searched:
        yield Figure("The search", searched)
    if panels:
        yield Figure("Diagnostics", panels)


def _scores_by_part(context: ViewContext, model: ModelResult) -> Iterator[Table]:
    """Training beside held-out scores, and the spread over seeds and repeats."""
    scales = {name: estimate_scale(estimate) for name, estimate in model.metrics.items()}
    held_out = {name: estimate.value for name, estimate in model.metrics.items()}
    pooled = {
        name: estimate.pooled for name, estimate in model.metrics.items() if estimate.pooled is not None
    }
    if all(held_out[name] == value for name, value in pooled.items()):
        pooled = {}
    lines: dict[str, Mapping[str, float | None]] = {
        "Training": model.train_metrics,
        "Validation": model.validation_metrics,
        "Test": held_out,
        "Test, pooled": pooled,
    }
    lines = {title: values for title, values in lines.items() if values}
    spreads = {"runs" if model.runs else "seeds": model.seed_spread, "repeats": model.repeat_spread}
    if len(lines) == 1 and not any(spreads.values()):
        return
    reading = []
    if model.train_metrics:
        fit = "Poor training scores suggest underfitting, and a wide gap to the test scores overfitting."
        reading.append(context.once(fit))
    if pooled:
        reading.append("The pooled value takes all folds’ predictions together.")
    if any(spreads.values()):
        reading.append("A spread is given as mean ± standard deviation.")
    for metrics in in_even_groups(list(context.dataset.metrics), MOST_METRIC_COLUMNS):
        infos = {metric: context.dataset.metrics[metric] for metric in metrics}
        rows = [
            [
                Cell(title),
                *(value_cell(values.get(metric), info, scales[metric]) for metric, info in infos.items()),
            ]
            for title, values in lines.items()
        ]
        for over, spread in spreads.items():
            if runs := max((len(each.values) for each in spread.values()), default=0):
                cells = (
                    _spread_cell(spread.get(metric), info, scales[metric]) for metric, info in infos.items()
                )
                rows.append([Cell(f"Spread over {runs} {over}"), *cells])
        columns = [Column("Rows"), *map(context.metric_column, metrics)]
        yield Table(
            "Scores by part",
            " ".join([*reading, context.test_conditions([model])]).strip(),
            columns,
            rows,
            style="unsorted",
        )


def _spread_cell(spread: Spread | None, info: MetricInfo, like: float) -> Cell:
    if spread is None:
        return value_cell(None, info)
    return Cell(format_value(spread.mean, info, like), f"± {format_value(spread.std, info, like)}")
