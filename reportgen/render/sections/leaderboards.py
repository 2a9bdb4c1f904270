"""The tables that rank the models, on one dataset and across several."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.render import marks
from reportgen.render.context import (
    MOST_METRIC_COLUMNS,
    ViewContext,
    approximation,
    direction,
    estimate_cell,
    in_even_groups,
    interval_text,
    picture_key,
    value_cell,
)
from reportgen.render.parts import Cell, Column, Footnotes, Table
from reportgen.render.summary import comparison_of
from reportgen.results import Estimate, MeanRanks, MetricInfo, Results
from reportgen.text.english import in_prose, sentence
from reportgen.text.numbers import UNDEFINED, format_p_statement, format_short, format_value

_MOST_DATASET_COLUMNS = 5
_OVERLAP = "Overlapping intervals settle nothing; the paired test against the leader does. "
_STANDINGS = {"better": "behind", "worse": "ahead", "indistinguishable": "not significant"}


def leaderboard(context: ViewContext) -> Table:
    dataset, info, notes = context.dataset, context.primary, Footnotes()
    estimates = {name: model.metrics[dataset.primary_metric] for name, model in context.ranked}
    scale = context.scale(dataset.primary_metric, 125 if context.longest_name <= 20 else 80)
    models = context.thresholded([dataset.primary_metric])
    rows = []
    for name, estimate in estimates.items():
        rows.append([
            context.model_cell(name, models),
            replace(estimate_cell(estimate, info, notes), detail=_pooled(estimate, info)),
            Cell(interval_text(estimate, info) or UNDEFINED, style="quiet", order=estimate.low),
            context.interval_cell(name, dataset.primary_metric, scale),
            _standing(context, name),
        ])  # fmt: skip
    columns = [
        Column("Model"),
        context.metric_column(dataset.primary_metric),
        Column(f"{context.level} interval", "number"),
        Column("", "picture", ends=scale.ends),
        Column("Paired test"),
    ]
    reading = (
        f"Ranked by {in_prose(info.title)}; {direction(info)}.{approximation(list(estimates.values()))} "
        f"{_OVERLAP * any(pair.p_value is not None for pair in dataset.comparisons)}"
        f"{context.over_runs}{context.test_conditions(models)}"
    )
    key = picture_key(list(estimates.values()), scale)
    return Table("Leaderboard", reading, columns, rows, notes.lines(), key=key)


def other_metrics(context: ViewContext) -> Iterator[Table]:
    infos = context.dataset.metrics
    for metrics in in_even_groups(list(infos)[1:], MOST_METRIC_COLUMNS):
        models, notes = context.thresholded(metrics), Footnotes()
        rows = [
            [context.model_cell(name, models), *(_bare(model.metrics[m], infos[m], notes) for m in metrics)]
            for name, model in context.ranked
        ]
        reading = f"Their intervals are under Comparison.{context.baseline_by_metric} "
        reading += f"{context.over_runs}{context.test_conditions(models)}"
        columns = [Column("Model"), *map(context.metric_column, metrics)]
        yield Table("The other metrics", reading, columns, rows, notes.lines())


def _bare(estimate: Estimate, info: MetricInfo, notes: Footnotes) -> Cell:
    """The value alone. Only an undefined one gets a footnote."""
    if estimate.value is None:
        return estimate_cell(estimate, info, notes)
    return replace(value_cell(estimate.value, info), detail=_pooled(estimate, info))


def _pooled(estimate: Estimate, info: MetricInfo) -> str:
    return f"pooled {format_value(estimate.pooled, info)}" if estimate.is_biased else ""


def _standing(context: ViewContext, name: str) -> Cell:
    leader = context.dataset.leader
    if name == leader:
        return Cell("leader" if len(context.dataset.models) > 1 else UNDEFINED)
    pair = comparison_of(context.dataset, leader, name) if leader else None
    return Cell(_STANDINGS.get(pair.verdict, "not tested") if pair else "not tested")


def across_datasets(results: Results, contexts: Sequence[ViewContext]) -> Iterator[Table]:
    ranks = results.mean_ranks.ranks if results.mean_ranks else {}
    names = dict.fromkeys(name for context in contexts for name in context.dataset.models)
    reading = (
        "Each dataset’s primary metric, with its leader in bold; a blank means that a model did not run."
    )
    for place, group in enumerate(in_even_groups(contexts, _MOST_DATASET_COLUMNS)):
        columns = [
            Column("Model"),
            *(Column(context.name, "number", context.primary.title) for context in group),
        ]
        rows = []
        for name in sorted(names, key=lambda name: ranks.get(name, len(names))):
            row = [
                Cell(name, mark=marks.swatch(contexts[0].styles[name])),
                *(_score(context, name) for context in group),
            ]
            rank = Cell(f"{ranks[name]:.2f}", order=ranks[name]) if name in ranks else Cell()
            rows.append([*row, rank] if ranks else row)
        columns += [Column("Mean rank", "number", "1 is best")] if ranks else []
        notes = (
            [_friedman(results.mean_ranks, results.confidence)] if results.mean_ranks and not place else []
        )
        yield Table("Models across the datasets", reading, columns, rows, notes)


def _score(context: ViewContext, name: str) -> Cell:
    if name not in context.dataset.models:
        return Cell()
    value = context.dataset.models[name].metrics[context.dataset.primary_metric].value
    return Cell(
        format_value(value, context.primary), style="leader" * (name == context.dataset.leader), order=value
    )


def _friedman(ranks: MeanRanks, confidence: float) -> str:
    if ranks.p_value is None or ranks.statistic is None:
        return sentence(f"The ranks were not tested: {ranks.reason or 'Friedman’s test does not apply'}")
    outcome = "differ by more than chance" if ranks.p_value < 1 - confidence else "may differ by chance alone"
    numbers = f"statistic {format_short(ranks.statistic, 3)}, {format_p_statement(ranks.p_value)}"
    text = f"By Friedman’s test the mean ranks {outcome} ({numbers})."
    if ranks.critical_difference is not None:
        text += f" Two ranks must lie {ranks.critical_difference:.2f} apart to differ significantly."
    return f"{text} {sentence(ranks.reason)}" if ranks.reason else text
