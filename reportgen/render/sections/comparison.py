"""The models side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from reportgen.render import marks
from reportgen.render.analyses import comparison_parts
from reportgen.render.context import (
    MOST_METRIC_COLUMNS,
    OFF_SCALE,
    ViewContext,
    approximation,
    direction,
    estimate_cell,
    in_even_groups,
)
from reportgen.render.palette import ACCENT, MUTED, LineStyle
from reportgen.render.parts import Cell, Column, Footnotes, Paragraph, Part, Section, Table
from reportgen.render.sections.compared_curves import compared_curves
from reportgen.render.sections.intervals import interval_plot
from reportgen.render.sections.leaderboards import VERDICTS, leaderboard
from reportgen.render.summary import comparison_of, difference_texts
from reportgen.results import Comparison, RangeLeader
from reportgen.text.english import in_prose, joined, sentence
from reportgen.text.numbers import format_p_value, format_short

MOST_PAIRS = 21
"""All pairs of seven. Beyond it, only the leader's are shown."""


def comparison_section(context: ViewContext, with_leaderboard: bool) -> Section:
    parts: list[Part] = [leaderboard(context)] if with_leaderboard else []
    groups = in_even_groups(list(context.dataset.metrics), _metric_columns(context))
    parts += [_metric_table(context, metrics, first=not place) for place, metrics in enumerate(groups)]
    parts += [
        *interval_plot(context),
        *compared_curves(context),
        *_range_leaders(context),
        *_differences(context),
    ]
    parts += comparison_parts(context)
    return Section("comparison", "Comparison", parts)


def _metric_columns(context: ViewContext) -> int:
    """How many metrics fit in one table: fewer where names or intervals are long."""
    widest = max(
        len(estimate_cell(estimate, context.dataset.metrics[metric], Footnotes()).detail)
        for model in context.dataset.models.values()
        for metric, estimate in model.metrics.items()
    )
    name = min(context.longest_name, 32)
    return max(2, min(MOST_METRIC_COLUMNS, (128 - name * 3 // 2) // (widest + 1)))


def _metric_table(context: ViewContext, metrics: Sequence[str], first: bool) -> Table:
    infos, notes = context.dataset.metrics, Footnotes()
    models, rows = context.thresholded(metrics), []
    for name, model in context.ranked:
        cells = [estimate_cell(model.metrics[metric], infos[metric], notes) for metric in metrics]
        rows.append([context.model_cell(name, models), *cells])
    estimates = [model.metrics[metric] for _, model in context.ranked for metric in metrics]
    is_mean = any(estimate.folds and not estimate.is_pooled for estimate in estimates)
    reading = f"{'Means over the folds' if is_mean else 'Values'}, with {context.level} intervals."
    if first:
        reading += context.baseline_by_metric
    reading += f"{approximation(estimates)} {context.over_runs}{context.test_conditions(models)}"
    columns = [Column("Model"), *map(context.metric_column, metrics)]
    return Table("Metrics" if first else "Further metrics", reading, columns, rows, notes.lines())


def _shown_pairs(context: ViewContext) -> list[Comparison]:
    """In the order of the ranking. Each has the better-ranked model first, or `compare.against` second."""
    dataset, place = context.dataset, context.dataset.ranking.index
    names = [
        sorted((pair.model, pair.against), key=lambda name: (name == dataset.compared_against, place(name)))
        for pair in dataset.comparisons
    ]
    if len(names) > MOST_PAIRS:
        names = (
            [pair for pair in names if dataset.leader in pair] if len(names) >= len(dataset.models) else names
        )
    names.sort(key=lambda pair: (place(pair[0]), place(pair[1])))
    pairs = (comparison_of(dataset, first, second) for first, second in names)
    return [pair for pair in pairs if pair and pair.difference is not None]


def _difference_scale(context: ViewContext, pairs: Sequence[Comparison]) -> marks.Scale:
    rivals: list[float | None] = [0]
    baseline: list[float | None] = []
    for pair in pairs:
        kinds = {context.dataset.models[name].kind for name in (pair.model, pair.against)}
        (baseline if "baseline" in kinds else rivals).extend((pair.difference, pair.low, pair.high))
    return marks.Scale.favouring(rivals, baseline, 90)


def _differences(context: ViewContext) -> Iterator[Table]:
    if not (pairs := _shown_pairs(context)):
        return
    info, notes, total = context.primary, Footnotes(), len(context.dataset.comparisons)
    scale = _difference_scale(context, pairs)
    rows = []
    for pair in pairs:
        style = LineStyle(ACCENT if pair.verdict in ("better", "worse") else MUTED, marker="o")
        letters = notes.letters([pair.reason and sentence(pair.reason)])
        difference, span = difference_texts(context.dataset, pair)
        rows.append([
            Cell(pair.model, f"minus {pair.against}"),
            Cell(difference, span, order=pair.difference),
            Cell(mark=marks.interval(scale, style, pair.difference, (pair.low, pair.high), reference=0)),
            Cell(format_p_value(pair.p_value), order=pair.p_value),
            Cell(format_p_value(pair.p_adjusted), order=pair.p_adjusted),
            Cell(VERDICTS[pair.verdict], notes=letters),
        ])  # fmt: skip
    columns = [
        Column("Pair"),
        Column("Difference", "number", f"{context.level} interval"),
        Column("", "picture", ends=scale.ends),
        Column("p-value", "number"),
        Column("Adjusted", "number"),
        Column("Verdict", detail="on the first model"),
    ]
    reading = f"In {in_prose(info.title)}, on the same rows; {direction(info)}."
    if tests := dict.fromkeys(pair.test for pair in pairs if pair.test):
        caveat = ", approximate" if any(pair.approximate for pair in pairs) else ""
        reading += f" Method: {joined(tests)}{caveat}."
        reading += f" Significant means a p-value below {format_short(1 - context.confidence)}"
        reading += " after Holm’s adjustment; the intervals are not adjusted." if total > 1 else "."
        if total > 1 and context.dataset.against_baseline:
            reading += " A pair with the baseline is adjusted only for the number of models."
    if any(pair.difference is None for pair in context.dataset.comparisons):
        reading += " Pairs with an undefined value are left out."
    if total > MOST_PAIRS and len(pairs) < total:
        reading += f" Of {total:,} pairs, only the leader’s are shown."
    key = [OFF_SCALE] if any(scale.leaves_out(pair.difference) for pair in pairs) else []
    yield Table("Paired differences", reading, columns, rows, notes.lines(), "ranked", key=key)


def _tested_leaders(leads: Sequence[RangeLeader], recall: str) -> str:
    spans = [
        f"{lead.model} from {format_short(lead.fpr_from)} to {format_short(lead.fpr_to)}"
        for lead in leads
        if lead.model
    ]
    if not spans:
        higher = f"a significantly higher {in_prose(recall)}"
        return f"No model has {higher} than all the others at any false positive rate."
    text = f"{recall} is significantly the highest, by range of false positive rate, for {'; '.join(spans)}."
    return text + (" Elsewhere no model is significantly ahead." if len(spans) < len(leads) else "")


def _range_leaders(context: ViewContext) -> Iterator[Paragraph]:
    leads, recall = context.dataset.leads, in_prose(context.recall_title)
    if not leads:
        return
    if leads[0].tested:
        yield Paragraph(_tested_leaders(leads, context.recall_title), lead="Where each model leads.")
        return
    if len(leads) == 1:
        best = f"{leads[0].model} has" if leads[0].model else "several models tie for"
        text = f"In every range of false positive rate, {best} the highest {recall}."
    else:
        spans = (
            f"{lead.model or 'a tie'} from {format_short(lead.fpr_from)} to {format_short(lead.fpr_to)}"
            for lead in leads
        )
        text = f"The highest {recall}, by range of false positive rate: {'; '.join(spans)}."
    yield Paragraph(f"{text} This was not tested.", lead="Where each model leads.")
