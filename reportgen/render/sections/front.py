"""Page one: the verdict, the leaderboard, the requirements and the warnings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from reportgen.render.context import ViewContext
from reportgen.render.parts import Cell, Entries, Entry, Heading, Paragraph, Part, Section, Table
from reportgen.render.sections.checks import unchecked_phrase
from reportgen.render.sections.data import split_phrase
from reportgen.render.sections.findings import finding_entry
from reportgen.render.sections.leaderboards import across_datasets, leaderboard, other_metrics
from reportgen.render.summary import summary_sentences
from reportgen.render.table_layout import body_lines
from reportgen.results import RequirementResult, Results
from reportgen.text.english import counted, joined, with_full_stop

MOST_WARNINGS = 5
MOST_EVIDENCE = 3
_MOST_LEADING_VERDICTS = 4
_LINES_ON_PAGE_ONE = {"A4": 41, "Letter": 37}
_LINE_LENGTH = 100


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
    cells.append(Cell(text, style="warning" if warnings else "plain"))
    if not all(dataset.checked for dataset in results.datasets.values()):
        cells.append(Cell("Which checks ran is not recorded", style="plain"))
    elif unchecked := {code for dataset in results.datasets.values() for code in dataset._unchecked}:
        cells.append(Cell(f"{counted(len(unchecked), 'check')} could not run", style="plain"))
    return cells


def summary_section(results: Results, contexts: Sequence[ViewContext]) -> Section:
    """Long parts come last, so that they cannot push requirements and warnings off page one."""
    verdicts = [_verdict(context, is_alone=len(contexts) == 1) for context in contexts]
    gates = [*_requirements(results), *_findings(contexts)]
    parts: list[Part]
    if len(contexts) > _MOST_LEADING_VERDICTS:
        parts = [*across_datasets(results, contexts), *gates, Heading("Each dataset"), *verdicts]
    elif len(contexts) > 1:
        parts = [*verdicts, *across_datasets(results, contexts), *gates]
    else:
        board, others = leaderboard(contexts[0]), list(other_metrics(contexts[0]))
        parts = [*verdicts, board, *others, *gates]
        if others and spare_lines(results, parts) < 0:
            parts = [*verdicts, board, *gates, Heading("Beyond the primary metric"), *others]
    return Section("summary", "Summary", parts)


def spare_lines(results: Results, parts: Sequence[Part]) -> int:
    """Roughly how many lines page one has left after these parts."""
    heading = 2 * (len(results.title) // 40) + bool(results.presentation.authors)
    lines = heading + _text_lines(results.description or "")
    for part in parts:
        if isinstance(part, Table):
            lines += 5 + body_lines(part)
        elif isinstance(part, Entries):
            lines += sum(_text_lines("\n".join((e.lead + e.text, *e.details))) for e in part.entries)
        elif isinstance(part, Paragraph | Heading):
            lines += 1 + _text_lines(part.text)
    return _LINES_ON_PAGE_ONE[results.presentation.page] - lines


def _text_lines(text: str) -> int:
    return sum(1 + len(line) // _LINE_LENGTH for line in text.splitlines())


def _verdict(context: ViewContext, is_alone: bool) -> Paragraph:
    text = " ".join(summary_sentences(context.dataset, context.confidence))
    return Paragraph(text, "verdict") if is_alone else Paragraph(text, lead=f"On {context.name}:")


def subject(contexts: Sequence[ViewContext]) -> str:
    """What was evaluated, in a line."""
    models = {name for context in contexts for name, model in context.ranked if model.kind != "baseline"}
    if len(contexts) > 1:
        return f"{counted(len(models), 'model')} on {len(contexts)} datasets"
    dataset = contexts[0].dataset
    facts = (counted(len(models), "model"), counted(dataset.rows, "row"), split_phrase(dataset.split))
    return " · ".join((contexts[0].task.title, *facts))


def _requirements(results: Results) -> Iterator[Part]:
    if results.requirements:
        failures_first = sorted(results.requirements, key=lambda requirement: requirement.passed)
        yield from (Heading("Requirements"), Entries(list(map(_requirement, failures_first))))


def _requirement(requirement: RequirementResult) -> Entry:
    evidence = [text.removesuffix(".") for text in requirement.evidence[:MOST_EVIDENCE]]
    if (rest := len(requirement.evidence) - len(evidence)) > 0:
        evidence.append(f"{rest:,} more in results.json")
    term, style = ("Met", "good") if requirement.passed else ("Failed", "bad")
    details = ["; ".join(evidence) + "."] if evidence else []
    return Entry(term, with_full_stop(requirement.statement), details=details, style=style)


def _findings(contexts: Sequence[ViewContext]) -> Iterator[Part]:
    found = [(context, finding) for context in contexts for finding in context.dataset.findings]
    warnings = [pair for pair in found if pair[1].severity == "warning"]
    # One of each kind comes before a second of any, and what the author has acknowledged comes last.
    firsts = {finding.code: finding for _, finding in reversed(warnings)}
    warnings.sort(key=lambda pair: (bool(pair[1].acknowledged), firsts[pair[1].code] is not pair[1]))
    entries = [
        finding_entry(finding, dataset=context.name if len(contexts) > 1 else None, with_advice=False)
        for context, finding in warnings[:MOST_WARNINGS]
    ]
    if rest := [finding.code for _, finding in warnings[MOST_WARNINGS:]]:
        text = f"{counted(len(rest), 'more warning')}, under Findings: {joined(dict.fromkeys(rest))}."
        entries.append(Entry("", text))
    if notes := dict.fromkeys(finding.code for _, finding in found if finding.severity == "note"):
        entries.append(Entry("Notes", f"{joined(notes, 12)}; see Findings.", style="note"))
    if unchecked := unchecked_phrase(context.dataset for context in contexts):
        entries.append(Entry("Unchecked", f"{unchecked}.", style="note"))
    if entries:
        yield from (Heading("From the audit"), Entries(entries))
