"""Page one: the verdict, the leaderboard, the requirements and the warnings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from reportgen.render import marks
from reportgen.render.numbers import UNDEFINED, format_p_value, format_short, format_value
from reportgen.render.parts import Cell, Column, Entries, Entry, Notes, Paragraph, Part, Section, Table
from reportgen.render.sections.data import split_phrase
from reportgen.render.sections.findings import finding_entry
from reportgen.render.sections.view import (
    View,
    approximation,
    direction,
    estimate_notes,
    in_even_groups,
    interval_text,
    shared_threshold,
    threshold_text,
)
from reportgen.render.summary import comparison_of, summary_sentences
from reportgen.render.wording import counted, in_prose, joined, sentence
from reportgen.results import MeanRanks, RequirementResult, Results

MOST_WARNINGS = 5
MOST_EVIDENCE = 3
_MOST_DATASET_COLUMNS = 5
_STANDINGS = {"better": "behind", "worse": "ahead", "indistinguishable": "not distinguishable"}


def status(results: Results) -> list[Cell]:
    """The line under the title, which stays on page one however long the rest is."""
    cells = []
    if total := len(results.requirements):
        failed = sum(not requirement.passed for requirement in results.requirements)
        text = f"{failed or total} of {counted(total, 'requirement')} {'failed' if failed else 'met'}"
        cells.append(Cell(text, style="bad" if failed else "good"))
    warnings = [f for d in results.datasets.values() for f in d.findings if f.severity == "warning"]
    text = counted(len(warnings), "warning") if warnings else "No warnings"
    if acknowledged := sum(bool(finding.acknowledged) for finding in warnings):
        text += f", {acknowledged} acknowledged"
    return [*cells, Cell(text, style="warning" if warnings else "plain")]


def summary_section(results: Results, views: Sequence[View]) -> Section:
    parts: list[Part] = []
    for view in views:
        verdict = " ".join(summary_sentences(view.dataset, view.confidence))
        parts.append(
            Paragraph(verdict, "verdict" if len(views) == 1 else "", f"{view.name}." * (len(views) > 1))
        )
    parts += [leaderboard(views[0])] if len(views) == 1 else _across(results, views)
    if results.requirements:
        entries = map(_requirement, sorted(results.requirements, key=lambda requirement: requirement.passed))
        parts.append(Entries(list(entries), "verdicts", "Requirements"))
    return Section("summary", "Summary", [*parts, *_warnings(views)])


def subject(views: Sequence[View]) -> str:
    """What was evaluated, in a line."""
    models = {name for view in views for name, model in view.ranked if model.kind != "baseline"}
    if len(views) > 1:
        return f"{counted(len(models), 'model')} on {len(views)} datasets"
    dataset = views[0].dataset
    task = {"binary": "Binary classification", "multiclass": "Multiclass classification"}.get(dataset.task)
    facts = (counted(len(models), "model"), counted(dataset.rows, "row"), split_phrase(dataset.split))
    return " · ".join((task or "Regression", *facts))


def leaderboard(view: View) -> Table:
    dataset, info, notes = view.dataset, view.primary, Notes()
    estimates = {name: model.metrics[dataset.primary_metric] for name, model in view.ranked}
    scale = marks.Scale.around((x for e in estimates.values() for x in (e.value, e.low, e.high)), 115)
    models = list(dataset.models.values()) if info.uses_threshold else []
    own_thresholds = bool(models) and not shared_threshold(models)
    rows = []
    for name, estimate in estimates.items():
        threshold = threshold_text(dataset.models[name]) if own_thresholds else ""
        rows.append([
            view.model_cell(name, threshold and f"threshold {threshold}"),
            Cell(format_value(estimate.value, info), notes=estimate_notes(estimate, notes), order=estimate.value),
            Cell(interval_text(estimate, info) or UNDEFINED, style="quiet", order=estimate.low),
            Cell(mark=marks.interval(scale, view.pens[name], estimate.value, (estimate.low, estimate.high))),
            _standing(view, name),
        ])  # fmt: skip
    columns = [
        Column("Model"),
        view.metric_column(dataset.primary_metric),
        Column(f"{view.level} interval", "number"),
        Column("", "picture", ends=scale.ends),
        Column("By the paired test"),
    ]
    reading = (
        f"Ranked by {in_prose(info.title)}; {direction(info)}.{approximation(list(estimates.values()))} "
        f"Overlapping intervals are no test: the last column is. {view.scope(models)}"
    )
    return Table("Leaderboard", reading, columns, rows, notes.lines())


def _standing(view: View, name: str) -> Cell:
    leader = view.dataset.leader
    if name == leader:
        return Cell("leader" if len(view.dataset.models) > 1 else UNDEFINED)
    pair = comparison_of(view.dataset, leader, name) if leader else None
    return Cell(_STANDINGS.get(pair.verdict, "not tested") if pair else "not tested")


def _across(results: Results, views: Sequence[View]) -> Iterator[Table]:
    ranks = results.mean_ranks.ranks if results.mean_ranks else {}
    names = dict.fromkeys(name for view in views for name in view.dataset.models)
    reading = (
        "Each dataset’s primary metric, with its leader in bold; a blank means that a model did not run."
    )
    for place, group in enumerate(in_even_groups(views, _MOST_DATASET_COLUMNS)):
        columns = [Column("Model"), *(Column(view.name, "number", view.primary.title) for view in group)]
        rows = []
        for name in sorted(names, key=lambda name: ranks.get(name, len(names))):
            row = [
                Cell(name, mark=marks.swatch(views[0].pens[name])),
                *(_score(view, name) for view in group),
            ]
            rank = Cell(f"{ranks[name]:.2f}", order=ranks[name]) if name in ranks else Cell()
            rows.append([*row, rank] if ranks else row)
        columns += [Column("Mean rank", "number", "1 is best")] if ranks else []
        notes = (
            [_friedman(results.mean_ranks, results.confidence)] if results.mean_ranks and not place else []
        )
        yield Table("Models across the datasets", reading, columns, rows, notes)


def _score(view: View, name: str) -> Cell:
    if name not in view.dataset.models:
        return Cell()
    value = view.dataset.models[name].metrics[view.dataset.primary_metric].value
    return Cell(
        format_value(value, view.primary), style="leader" * (name == view.dataset.leader), order=value
    )


def _friedman(ranks: MeanRanks, confidence: float) -> str:
    if ranks.p_value is None or ranks.statistic is None:
        return sentence(f"The ranks were not tested: {ranks.reason or 'Friedman’s test does not apply'}")
    outcome = "differ by more than chance" if ranks.p_value < 1 - confidence else "may differ by chance alone"
    numbers = f"statistic {format_short(ranks.statistic, 3)}, p-value {format_p_value(ranks.p_value)}"
    text = f"By Friedman’s test the mean ranks {outcome} ({numbers})."
    if ranks.critical_difference is not None:
        text += f" Two ranks must lie {ranks.critical_difference:.2f} apart to be told from each other."
    return f"{text} {sentence(ranks.reason)}" if ranks.reason else text


def _requirement(requirement: RequirementResult) -> Entry:
    evidence = [
        sentence(text) if text[:1].isupper() else text for text in requirement.evidence[:MOST_EVIDENCE]
    ]
    if (rest := len(requirement.evidence) - len(evidence)) > 0:
        evidence.append(f"{rest:,} more in results.json.")
    term, style = ("Met", "good") if requirement.passed else ("Failed", "bad")
    return Entry(term, requirement.statement, details=[" ".join(evidence)] if evidence else [], style=style)


def _warnings(views: Sequence[View]) -> Iterator[Part]:
    found = [(v, f) for v in views for f in v.dataset.findings if f.severity == "warning"]
    found.sort(key=lambda pair: bool(pair[1].acknowledged))
    entries = [
        finding_entry(finding, dataset=view.name if len(views) > 1 else None, with_advice=False)
        for view, finding in found[:MOST_WARNINGS]
    ]
    if rest := [finding.code for _, finding in found[MOST_WARNINGS:]]:
        text = f"{counted(len(rest), 'more warning')} under Findings: {joined(dict.fromkeys(rest))}."
        entries.append(Entry("", text))
    if entries:
        yield Entries(entries, "verdicts", "Warnings")
