"""For each protected column, its groups with their gaps and ratios; and which models are given the column."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from reportgen.render.analyses.metrics_by_slice import shown_models, unlisted_weakness, weakness_note
from reportgen.render.analyses.views import view
from reportgen.render.context import ViewContext, approximation, listed_recall
from reportgen.render.parts import Cell, Column, Heading, Paragraph, Part, Table
from reportgen.render.slice_tables import Band, Notes, banded_tables, noted_cell
from reportgen.results import Estimate, MetricInfo
from reportgen.results.analyses.fairness import NO_RATIO, Disparity, Fairness, ProtectedInputs
from reportgen.results.analyses.slice_metrics import MIN_CASES, MIN_ROWS, Slice
from reportgen.text.english import joined, quoted, sentence

_SHARE = MetricInfo(title="", better="higher", unit="share", formula="", use_when="", uses_threshold=True)
_TOO_SMALL = (
    f"Too small to judge: under {MIN_ROWS} rows, or under {MIN_CASES} of those that the metric is based on."
)
_LEFT_OUT = "Not in the gap or the ratio: these rows belong to no known group, and cannot be judged."


@view(Fairness, "comparison", order=20)
def fairness_tables(by_model: Mapping[str, Fairness], context: ViewContext) -> Iterator[Part]:
    yield Heading("Fairness")
    inputs = {
        name: model.analyses["protected_inputs"]
        for name, model in context.ranked
        if "protected_inputs" in model.analyses
    }
    if inputs:
        yield Paragraph(" ".join(_input_sentences(inputs)), lead="Inputs.")
    shown = {column: shown_models(context, column) for column in max(by_model.values(), key=len)}
    gaps = {
        column: {name: _distinct(by_model[name][column], context) for name in slices}
        for column, slices in shown.items()
    }
    yield Paragraph(" ".join(_gap_sentences(gaps)), lead="Significant gaps.")
    for column, slices in shown.items():
        yield from _tables(context, column, gaps[column], slices)


def _distinct(found: Mapping[str, Disparity], context: ViewContext) -> dict[str, Disparity]:
    """Without the rates that the spec lists under another name, as it may list recall as sensitivity."""
    listed = context.dataset.metrics
    titles = {info.title for info in listed.values()}
    return {
        name: each
        for name, each in found.items()
        if name in listed
        or not (each.title in titles or (name == "recall" and listed_recall(context.dataset)))
    }


def _gap_sentences(gaps: Mapping[str, Mapping[str, Mapping[str, Disparity]]]) -> Iterator[str]:
    """What a reader would otherwise have to pick out of several tables."""
    without = []
    for column, models in gaps.items():
        by_titles: dict[tuple[str, ...], list[str]] = {}
        for name, own in models.items():
            if titles := tuple(dict.fromkeys(each.title for each in own.values() if each.gap_low)):
                by_titles.setdefault(titles, []).append(name)
        for titles, names in by_titles.items():
            yield f"By {column}, for {joined(names, len(names))}: {joined(titles, len(titles))}."
        if not by_titles:
            without.append(column)
    if without:
        yield f"None by {joined(without, len(without))}; that does not show that the groups are equal."
    if len(without) < len(gaps):
        yield "This is not adjusted for the number of metrics, models and columns."


def _input_sentences(inputs: Mapping[str, ProtectedInputs]) -> Iterator[str]:
    by_use: dict[tuple[str, ...] | None, list[str]] = {}
    for name, record in inputs.items():
        by_use.setdefault(None if record.used is None else tuple(record.used), []).append(name)
    for used, names in by_use.items():
        models = joined(names, len(names))
        if used is None:
            yield f"The inputs of {models} are not known, as only predictions were given."
        elif not used:
            yield f"No protected column is an input of {models}, though others may stand in for one."
        else:
            columns = joined(map(quoted, used), len(used))
            subject = f"column {columns} is an input" if len(used) == 1 else f"columns {columns} are inputs"
            yield f"The protected {subject} of {models}."


def _tables(
    context: ViewContext,
    column: str,
    models: Mapping[str, Mapping[str, Disparity]],
    slices: Mapping[str, Mapping[str, Slice]],
) -> Iterator[Table]:
    first, sizes, listed = next(iter(models.values())), next(iter(slices.values())), context.dataset.metrics
    metrics = list(first)
    infos = {name: listed.get(name, _SHARE) for name in metrics}

    def group_cells(model: str, group: str) -> list[tuple[Cell, Notes]]:
        part = slices[model].get(group)
        row: list[tuple[Cell, Notes]] = []
        for metric, info in infos.items():
            found = models[model][metric]
            is_left_out = group == found.left_out and any(e.value is not None for e in found.groups.values())
            notes = [_TOO_SMALL if group in found.too_small else "", _LEFT_OUT if is_left_out else ""]
            if part:
                notes += [
                    weakness_note(part, metric) or "",
                    "" if row else unlisted_weakness(part, infos) or "",
                ]
            row.append(noted_cell(found.groups[group], info, *notes))
        return row

    bands = [
        Band(
            group,
            {name: group_cells(name, group) for name in models},
            *((sizes[group].rows, sizes[group].positives) if group in sizes else (0, None)),
        )
        for group in first[metrics[0]].groups
    ]
    for title, cell in (("Gap", _gap_cell), ("Ratio", _ratio_cell)):
        bands.append(
            Band(title, {name: [cell(own[m], infos[m]) for m in metrics] for name, own in models.items()})
        )
    heads = [context.metric_column(m) if m in listed else Column(first[m].title, "number") for m in metrics]
    estimates = [each for own in models.values() for found in own.values() for each in found.groups.values()]
    results = [context.dataset.models[name] for name in models]
    cuts = [f"{name}, {text}" for name in models if (text := context.model_cell(name, results).detail)]
    reading = (
        f"Values with {context.level} intervals.{approximation(estimates)} The gap is the highest "
        "value minus the lowest, and the ratio the lowest divided by the highest. Chance alone leaves a "
        "gap, so the groups differ significantly only where its interval starts above zero. "
        f"{context.over_runs}{context.test_conditions(results)}"
    )
    if cuts:
        reading += f" The models’ thresholds differ: {'; '.join(cuts)}."
    yield from banded_tables(f"Groups by {column}", reading, column, heads, bands)


def _gap_cell(found: Disparity, info: MetricInfo) -> tuple[Cell, Notes]:
    return noted_cell(
        Estimate(value=found.gap, low=found.gap_low, high=found.gap_high), info, *_caveats(found)
    )


def _ratio_cell(found: Disparity, _: MetricInfo) -> tuple[Cell, Notes]:
    if found.gap is not None and found.ratio is None:
        return noted_cell(Estimate(value=None, reason=NO_RATIO), _SHARE)
    ratio = Estimate(value=found.ratio, low=found.ratio_low, high=found.ratio_high)
    return noted_cell(ratio, _SHARE, *_caveats(found))


def _caveats(found: Disparity) -> Iterator[str]:
    if found.reason:
        yield sentence(found.reason)
    if found.run is not None and found.gap is not None:
        yield "Of the most unequal run, since runs that favour different groups cancel in the means above."
    if {found.lowest, found.highest} & set(found.too_small):
        yield "It involves a group that is too small to judge."
    if found.gap is not None and found.without_value:
        yield "Over the groups that have a value."
