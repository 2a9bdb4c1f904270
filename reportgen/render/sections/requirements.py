"""The decision, and the requirements with their evidence."""

from __future__ import annotations

import re
from collections.abc import Iterator

from reportgen.render.parts import Entries, Entry, Paragraph, Part, Section
from reportgen.render.table_layout import shown_count
from reportgen.render.wording import finding_name, with_quoted_keys
from reportgen.results import RequirementResult, Results
from reportgen.text.english import capitalised, counted, in_prose, with_full_stop

MOST_EVIDENCE = 3
_IN_FULL = "Requirements in full"


def decision_parts(results: Results) -> Iterator[Part]:
    """What page one opens with."""
    if not results.requirements:
        yield Paragraph("The spec sets no requirements, so no model is accepted or rejected here.", "aside")
        return
    lead, style = ("Requirements met.", "met") if results.passed else ("Requirements not met.", "unmet")
    yield Paragraph(" ".join(decision_sentences(results)), f"decision {style}", lead)
    yield Entries(
        [requirement_entry(each, results, rest=f"under “{_IN_FULL}”") for each in _failures_first(results)]
    )


def decision_sentences(results: Results) -> Iterator[str]:
    requirements = results.requirements
    failed = [each for each in requirements if not each.passed]
    datasets = list(results.datasets.values())
    rivals = len(datasets[0]._user_models)
    leader = datasets[0].leader if len(datasets) == 1 and rivals > 1 else None
    if all(each.models for each in requirements):
        for model in dict.fromkeys(name for each in _failures_first(results) for name in each.models):
            passes = [each.models[model] for each in requirements if model in each.models]
            outcome = _outcome(passes.count(False), len(passes), len(passes) == len(requirements))
            yield f"{model}{', the leading model,' * (model == leader)} {outcome}."
    else:
        yield f"The evaluation {_outcome(len(failed), len(requirements), True)}."
        yield from [f"The leading model is {leader}."] * bool(leader)
    if undecided := sum(each.undecided for each in failed):
        whose = f"{undecided} of the failures {'is' if undecided == 1 else 'are'}"
        if undecided == len(failed):
            whose = "The failure is" if undecided == 1 else "The failures are"
        yield f"{whose} for lack of evidence."
    findings = (finding for dataset in datasets for finding in dataset.findings)
    if warnings := sum(each.severity == "warning" and not each.acknowledged for each in findings):
        yield f"The audit raised {counted(warnings, 'warning')}."


def _outcome(failed: int, total: int, is_every_one: bool) -> str:
    whose = "the" if is_every_one else "its"
    if total == 1:
        return f"{'fails' if failed else 'meets'} {whose} requirement"
    if 0 < failed < total:
        return f"fails {failed} of {whose} {total} requirements"
    every = "both" if total == 2 else "all"
    count = f"{'' if is_every_one else 'its '}{f'{total} ' * (total > 2)}"
    return f"{'fails' if failed else 'meets'} {every} {count}requirements"


def requirements_section(results: Results) -> Iterator[Section]:
    """For the requirements that have more evidence than page one holds."""
    cut = [each for each in _failures_first(results) if _on_page_one(each) < len(each.evidence)]
    if cut:
        yield Section("requirements", _IN_FULL, [Entries([requirement_entry(e, results) for e in cut])])


def _failures_first(results: Results) -> list[RequirementResult]:
    return sorted(results.requirements, key=lambda requirement: requirement.passed)


def _on_page_one(requirement: RequirementResult) -> int:
    return shown_count(len(requirement.evidence), MOST_EVIDENCE)


def requirement_entry(requirement: RequirementResult, results: Results, rest: str = "") -> Entry:
    """With `rest`, which says where to find it, long evidence is cut."""
    evidence = [with_full_stop(_in_words(text, requirement, results)) for text in requirement.evidence]
    if rest and evidence:
        shown = evidence[: _on_page_one(requirement)]
        cut = len(evidence) - len(shown)
        evidence = [" ".join(shown + [f"The other {cut:,} are {rest}."] * bool(cut))]
    term, style = ("Met", "good") if requirement.passed else ("Failed", "bad")
    statement = with_full_stop(_in_words(requirement.statement, requirement, results))
    return Entry(term, statement, details=evidence, style=style)


def _in_words(text: str, requirement: RequirementResult, results: Results) -> str:
    """With titles for the spec's names of metrics and findings, at the places where the gates write those."""
    if requirement.kind == "no_findings":
        text = re.sub(r" (?:was ((?:not )?checked)|(does not apply))", r": \1\2", text, count=1)
        names = {code: finding_name(code) for code in results.checks}
        place = r"(?:^|(?<=: )|(?<=, )|(?<=finding of )|(?<= or )|(?<=found ))({})(?=$|[ ,:])"
    else:
        infos = (each for dataset in results.datasets.values() for each in dataset.metrics.items())
        names = {name: in_prose(info.title) for name, info in infos}
        names.setdefault("selection_rate", "selection rate")
        place = r"(?:^|(?<=: )|(?<=, ))({0})(?= of )|(?<= in )({0})(?=$| on )"

    def titled(found: re.Match[str]) -> str:
        return names[found[0]] if found.start() else capitalised(names[found[0]])

    pattern = place.format("|".join(map(re.escape, names)))
    return with_quoted_keys(re.sub(pattern, titled, text) if names else text)
