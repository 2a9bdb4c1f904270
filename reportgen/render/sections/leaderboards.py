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
)
from reportgen.render.parts import Cell, Column, Footnotes, Table
from reportgen.render.summary import comparison_of, seed_mean
from reportgen.results import MeanRanks, MetricInfo, ModelResult, Results
from reportgen.text.english import in_prose, sentence, shortened
from reportgen.text.numbers import (
    UNDEFINED,
    estimate_scale,
    format_estimate,
    format_p_statement,
    format_short,
    format_value,
)

_MOST_DATASET_COLUMNS = 5
_OVERLAP = "Significance comes from the paired test, not from overlap of the intervals. "
VERDICTS = {
    "better": "significantly better",
    "worse": "significantly worse",
    "indistinguishable": "not significant",
    "untested": "not tested",
}


def leaderboard(context: ViewContext) -> Table:
    dataset, info, notes = context.dataset, context.primary, Footnotes()
    metric = dataset.primary_metric
    estimates = {name: model.metrics[metric] for name, model in context.ranked}
    scale = context.scale(metric, 125 if context.longest_name <= 20 else 80)
    models = context.thresholded([metric])
    champion = dataset.compared_against
    reference = champion or dataset.leader or ""
    rows = []
    for name, estimate in estimates.items():
        rows.append([
            context.model_cell(name, models),
            replace(estimate_cell(estimate, info, notes), detail=_beside(dataset.models[name], metric, info)),
            Cell(interval_text(estimate, info) or UNDEFINED, style="quiet", order=estimate.low),
            context.interval_cell(name, metric, scale),
            _standing(context, name, reference),
        ])  # fmt: skip
    columns = [
        Column("Model"),
        context.metric_column(metric),
        Column(f"{context.level} interval", "number"),
        Column("", "picture", ends=scale.ends),
        Column(
            "Paired test", detail=f"against {shortened(reference, 20)}" if champion else "against the leader"
        ),
    ]
    reading = (
        f"Ranked by {in_prose(info.title)}; {direction(info)}.{approximation(list(estimates.values()))} "
        f"{_OVERLAP if any(pair.p_value is not None for pair in dataset.comparisons) else ''}"
        f"{context.over_runs}{_first_seeds(context)}{context.test_conditions(models)}"
    )
    key = picture_key(list(estimates.values()), scale)
    return Table("Leaderboard", reading, columns, rows, notes.lines(), "ranked", key=key)


def other_metrics(context: ViewContext) -> Iterator[Table]:
    infos = context.dataset.metrics
    for metrics in in_even_groups(list(infos)[1:], MOST_METRIC_COLUMNS):
        models, notes = context.thresholded(metrics), Footnotes()
        rows = [
            [context.model_cell(name, models), *(_bare(model, m, infos[m], notes) for m in metrics)]
            for name, model in context.ranked
        ]
        reading = f"Their intervals are under Comparison.{context.baseline_by_metric} "
        reading += f"{context.over_runs}{_first_seeds(context)}{context.test_conditions(models)}"
        columns = [Column("Model"), *map(context.metric_column, metrics)]
        yield Table("Other metrics", reading, columns, rows, notes.lines())


def _bare(model: ModelResult, metric: str, info: MetricInfo, notes: Footnotes) -> Cell:
    """The value without its interval. Only an undefined one gets a footnote."""
    estimate = model.metrics[metric]
    if estimate.value is None:
        return estimate_cell(estimate, info, notes)
    return Cell(format_estimate(estimate, info)[0], _beside(model, metric, info), order=estimate.value)


def _beside(model: ModelResult, metric: str, info: MetricInfo) -> str:
    estimate, mean = model.metrics[metric], seed_mean(model, metric, info)
    pooled = (
        [f"pooled {format_value(estimate.pooled, info, estimate_scale(estimate))}"]
        if estimate.is_biased
        else []
    )
    return "; ".join(pooled + ([f"mean {mean}"] if mean else []))


def _first_seeds(context: ViewContext) -> str:
    has_seeds = any(model.seed_spread and not model.runs for _, model in context.ranked)
    return "A value above a mean is the first seed’s; the mean is over all seeds. " if has_seeds else ""


def _standing(context: ViewContext, name: str, reference: str) -> Cell:
    dataset = context.dataset
    if name == reference:
        role = "reference" if dataset.compared_against else "leader"
        return Cell(role if len(dataset.models) > 1 else UNDEFINED)
    pair = comparison_of(dataset, name, reference)
    return Cell(VERDICTS[pair.verdict if pair else "untested"])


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
    estimate = context.dataset.models[name].metrics[context.dataset.primary_metric]
    style = "leader" if name == context.dataset.leader else ""
    return Cell(format_estimate(estimate, context.primary)[0], style=style, order=estimate.value)


def _friedman(ranks: MeanRanks, confidence: float) -> str:
    if ranks.p_value is None or ranks.statistic is None:
        return sentence(f"The ranks were not tested: {ranks.reason or 'Friedman’s test does not apply'}")
    outcome = "differ significantly" if ranks.p_value < 1 - confidence else "do not differ significantly"
    numbers = f"statistic {format_short(ranks.statistic, 3)}, {format_p_statement(ranks.p_value)}"
    text = f"By Friedman’s test the mean ranks {outcome} ({numbers})."
    if ranks.critical_difference is not None:
        text += f" Two ranks must lie {ranks.critical_difference:.2f} apart to differ significantly."
    return f"{text} {sentence(ranks.reason)}" if ranks.reason else text
