"""The decision, and the requirements with their evidence."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from reportgen.render.parts import Entries, Entry, Paragraph, Part, Section
from reportgen.render.table_layout import shown_count
from reportgen.render.wording import finding_name, with_quoted_keys
from reportgen.results import RequirementResult, Results, severity
from reportgen.results.statements import OUTCOMES, Wording
from reportgen.text.english import capitalised, counted, with_full_stop

MOST_EVIDENCE = 3
MOST_IN_FULL = 100
_IN_FULL = "Requirements in full"
_LEADS = {
    "met": "Requirements met.",
    "caution": "Requirements met, with caution.",
    "not_shown": "Requirements not met.",
    "not_met": "Requirements not met.",
}
_STYLES = {"met": "good", "caution": "warning", "not_shown": "bad", "not_met": "bad"}
_VERDICTS = {"green": "met", "amber": "caution", "red": "unmet"}


def decision_parts(results: Results) -> Iterator[Part]:
    """What page one opens with."""
    if not results.requirements:
        yield Paragraph("The spec sets no requirements, so no model is accepted or rejected here.", "aside")
        return
    lead = _LEADS[max((each.outcome for each in results.requirements), key=severity)]
    yield Paragraph(" ".join(decision_sentences(results)), f"decision {_VERDICTS[results.verdict]}", lead)
    yield Entries(
        [requirement_entry(each, results, rest=f"under “{_IN_FULL}”") for each in _failures_first(results)]
    )


def decision_sentences(results: Results) -> Iterator[str]:
    requirements = results.requirements
    failed = [each for each in requirements if not each.passed]
    datasets = list(results.datasets.values())
    rivals = len(datasets[0]._user_models)
    leader = datasets[0].leader if len(datasets) == 1 and rivals > 1 else None
    # A limit on a feature's drift is about no model.
    if any(each.models for each in requirements) and all(each.models or each.passed for each in requirements):
        for model in dict.fromkeys(name for each in _failures_first(results) for name in each.models):
            passes = [each.models[model] for each in requirements if model in each.models]
            outcome = _outcome(passes.count(False), len(passes), len(passes) == len(requirements))
            yield f"{model}{', the leading model,' if model == leader else ''} {outcome}."
    else:
        yield f"The evaluation {_outcome(len(failed), len(requirements), True)}."
        if leader:
            yield f"The leading model is {leader}."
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
    count = f"{'' if is_every_one else 'its '}{f'{total} ' if total > 2 else ''}"
    return f"{'fails' if failed else 'meets'} {every} {count}requirements"


def requirements_section(results: Results) -> Iterator[Section]:
    """For the requirements that have more evidence than page one holds."""
    cut = [each for each in _failures_first(results) if _is_cut(each, results)]
    if cut:
        yield Section("requirements", _IN_FULL, [Entries([requirement_entry(e, results) for e in cut])])


def _failures_first(results: Results) -> list[RequirementResult]:
    return sorted(results.requirements, key=lambda requirement: -severity(requirement.outcome))


def _is_cut(requirement: RequirementResult, results: Results) -> bool:
    count = len(_sentences(requirement, results)[1])
    return _on_page_one(requirement, count) < count


def _on_page_one(requirement: RequirementResult, count: int) -> int:
    """Of a long list, the claims that are not met stand alone."""
    shown, unmet = (
        shown_count(count, MOST_EVIDENCE),
        sum(each.outcome != "met" and not each.exempt for each in requirement.claims),
    )
    return min(shown, unmet or shown) if shown < count else shown


def requirement_entry(requirement: RequirementResult, results: Results, rest: str = "") -> Entry:
    """With `rest`, which says where to find it, long evidence is cut. What was not judged is always named."""
    statement, evidence, omissions = _sentences(requirement, results)
    shown = _on_page_one(requirement, len(evidence)) if rest else shown_count(len(evidence), MOST_IN_FULL)
    if shown < len(evidence):
        failing = sum(not claim.passed for claim in requirement.claims[shown:] if not claim.exempt)
        of_which = f", of which {failing:,} also fail{'s' if failing == 1 else ''}," if failing else ""
        evidence[shown:] = [f"The other {len(evidence) - shown:,}{of_which} are {rest or 'in results.json'}."]
    lines = [*evidence, *omissions]
    details = [" ".join(lines)] if rest and lines else lines
    return Entry(
        OUTCOMES[requirement.outcome], statement, details=details, style=_STYLES[requirement.outcome]
    )


def _sentences(requirement: RequirementResult, results: Results) -> tuple[str, list[str], list[str]]:
    """The statement, the evidence and what was not judged. Without claims, there are only the stored ones."""

    names = {name for dataset in results.datasets.values() for name in (*dataset.models, *dataset.columns)}

    def printed(texts: Iterable[str]) -> list[str]:
        """The user's own names keep their case."""
        capitals = (
            text if text.partition(" ")[0].rstrip(",") in names else capitalised(text) for text in texts
        )
        return [with_full_stop(with_quoted_keys(text)) for text in capitals]

    if not requirement.claims:
        return printed([requirement.statement])[0], printed(requirement.evidence), []
    wording = Wording(results.datasets, results.confidence, with_titles=True, finding_name=finding_name)
    [statement] = printed([wording.statement(requirement)])
    return statement, printed(wording.claims(requirement)), printed(wording.omissions(requirement))
