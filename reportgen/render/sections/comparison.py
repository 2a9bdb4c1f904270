"""The models side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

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
    picture_key,
)
from reportgen.render.palette import ACCENT, MUTED, LineStyle
from reportgen.render.parts import Cell, Column, Figure, Footnotes, Paragraph, Part, Section, Table
from reportgen.render.plots.curves import SPACES, Trace, curve_panel
from reportgen.render.plots.strokes import MOST_BANDS
from reportgen.render.sections.leaderboards import leaderboard
from reportgen.render.summary import comparison_of
from reportgen.results import Comparison, Curves, Lead
from reportgen.text.english import in_prose, joined, sentence
from reportgen.text.numbers import format_difference, format_p_value, format_short, format_value

MOST_PAIRS = 21
"""All pairs of seven. Beyond it, only the leader's are shown."""
_PLOTTED_METRICS = 3
_VERDICTS = {"indistinguishable": "not significantly different", "untested": "not tested"}


def comparison_section(context: ViewContext, with_leaderboard: bool) -> Section:
    parts: list[Part] = [leaderboard(context)] if with_leaderboard else []
    groups = in_even_groups(list(context.dataset.metrics), _metric_columns(context))
    parts += [_metric_table(context, metrics, first=not place) for place, metrics in enumerate(groups)]
    parts += [*_interval_plot(context), *_differences(context), *_leads(context), *_curves(context)]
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
    reading = (
        f"Each {'mean over the folds' if is_mean else 'value'} stands over its {context.level} interval."
    )
    reading += context.baseline_by_metric
    reading += f"{approximation(estimates)} {context.over_runs}{context.test_conditions(models)}"
    columns = [Column("Model"), *map(context.metric_column, metrics)]
    return Table("Metrics" if first else "Further metrics", reading, columns, rows, notes.lines())


def _interval_plot(context: ViewContext) -> Iterator[Table]:
    """The intervals of the secondary metrics. The leaderboard plots those of the primary one."""
    infos = context.dataset.metrics
    by_metric = {metric: [model.metrics[metric] for _, model in context.ranked] for metric in list(infos)[1:]}
    drawn = [metric for metric, estimates in by_metric.items() if any(e.low is not None for e in estimates)]
    del drawn[_PLOTTED_METRICS:]
    room = 360 if context.longest_name <= 20 else 290
    scales = {metric: context.scale(metric, room // len(drawn) - 14) for metric in drawn}
    if not scales or sum(model.kind != "baseline" for _, model in context.ranked) < 2:
        return
    columns = [
        Column(infos[metric].title, "picture", direction(infos[metric]), s.ends)
        for metric, s in scales.items()
    ]
    rows = [
        [
            context.model_cell(name),
            *(context.interval_cell(name, metric, scale) for metric, scale in scales.items()),
        ]
        for name, _ in context.ranked
    ]
    key = dict.fromkeys(
        text for metric, scale in scales.items() for text in picture_key(by_metric[metric], scale)
    )
    reading = " ".join([f"Each marker is a value and each line its {context.level} interval.", *key])
    yield Table("Intervals", reading, [Column("Model"), *columns], rows, style="diagram pictures")


def _shown_pairs(context: ViewContext) -> list[Comparison]:
    """Each with the better-ranked model first, in the order of the ranking."""
    dataset, place = context.dataset, context.dataset.ranking.index
    names = [sorted((pair.model, pair.against), key=place) for pair in dataset.comparisons]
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
        like = context.dataset.models[pairs[0].model].metrics[context.dataset.primary_metric].value
        difference, span = format_difference(pair, info, like)
        rows.append([
            Cell(pair.model, f"minus {pair.against}"),
            Cell(difference, span, order=pair.difference),
            Cell(mark=marks.interval(scale, style, pair.difference, (pair.low, pair.high), reference=0)),
            Cell(format_p_value(pair.p_value), order=pair.p_value),
            Cell(format_p_value(pair.p_adjusted), order=pair.p_adjusted),
            Cell(_VERDICTS.get(pair.verdict, pair.verdict), notes=letters),
        ])  # fmt: skip
    columns = [
        Column("Pair"),
        Column("Difference", "number", f"{context.level} interval"),
        Column("", "picture", ends=scale.ends),
        Column("p-value", "number"),
        Column("Adjusted", "number"),
        Column("The first is"),
    ]
    reading = f"In {in_prose(info.title)}, on the same rows; {direction(info)}."
    if tests := dict.fromkeys(pair.test for pair in pairs if pair.test):
        reading += f" Method: {joined(tests)}{', approximate' * any(pair.approximate for pair in pairs)}."
        reading += f" The verdict needs a p-value below {format_short(1 - context.confidence)}"
        reading += " after Holm’s adjustment, which the intervals do not have." if total > 1 else "."
        if total > 1 and context.dataset.against_baseline:
            reading += " A pair with the baseline is adjusted only for the number of models."
    if any(pair.difference is None for pair in context.dataset.comparisons):
        reading += " Pairs with an undefined value are left out."
    if total > MOST_PAIRS and len(pairs) < total:
        reading += f" Of {total:,} pairs the leader’s are shown; results.json has all."
    key = [OFF_SCALE] * any(scale.leaves_out(pair.difference) for pair in pairs)
    yield Table("Paired differences", reading, columns, rows, notes.lines(), key=key)


def areas(curves: Curves | None) -> str:
    if curves is None:
        return "no scores"
    return f"AUC {format_value(curves.roc.area, None)}, AP {format_value(curves.pr.area, None)}"


def spread_phrase(context: ViewContext, traces: Sequence[Trace]) -> str:
    drawn = [trace.curves.roc for trace in traces if trace.curves and trace.with_spread]
    if any(curve.folds for curve in drawn):
        return " Thin lines are single folds, behind their mean."
    return f" Bands are pointwise {context.level} intervals." if any(curve.band for curve in drawn) else ""


def _curves(context: ViewContext) -> Iterator[Figure]:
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


def _tested_leads(leads: Sequence[Lead]) -> str:
    spans = [
        f"{lead.model} from {format_short(lead.fpr_from)} to {format_short(lead.fpr_to)}"
        for lead in leads
        if lead.model
    ]
    if not spans:
        return "In no range of false positive rate is one model’s recall significantly above all the others’."
    text = f"Recall is significantly the highest, by range of false positive rate, for {'; '.join(spans)}."
    return text + " Elsewhere no model is significantly ahead." * (len(spans) < len(leads))


def _leads(context: ViewContext) -> Iterator[Paragraph]:
    leads = context.dataset.leads
    if not leads:
        return
    if leads[0].tested:
        yield Paragraph(_tested_leads(leads), lead="Where each model leads.")
        return
    if len(leads) == 1:
        best = f"{leads[0].model} has" if leads[0].model else "several models tie for"
        text = f"In every range of false positive rate, {best} the highest recall."
    else:
        spans = (
            f"{lead.model or 'a tie'} from {format_short(lead.fpr_from)} to {format_short(lead.fpr_to)}"
            for lead in leads
        )
        text = f"The highest recall, by range of false positive rate: {'; '.join(spans)}."
    yield Paragraph(f"{text} No test stands behind this.", lead="Where each model leads.")
