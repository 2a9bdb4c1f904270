"""How each check of the audit ended."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from reportgen.render.parts import Cell, Column, Paragraph, Table
from reportgen.render.wording import finding_name, with_quoted_keys
from reportgen.results import CheckNote, DatasetResult, Outcome, Results
from reportgen.text.english import capitalised, joined, sentence

_TITLES: dict[Outcome, tuple[str, str]] = {
    "found": ("Found", "warning"),
    "not_checked": ("Not checked", "bad"),
    "clear": ("Clear", "good"),
    "not_applicable": ("Not applicable", ""),
}


def unchecked(dataset: DatasetResult) -> dict[str, list[str]]:
    """The checks that could not run, each with its models where it is only for some.

    A model in which the check found the fault all the same is not listed.
    """
    audited = list(dataset._user_models)
    gaps = {}
    for code in dataset._unchecked:
        notes = [note for note in dataset.check_notes[code] if note.outcome == "not_checked"]
        found = {finding.model for finding in dataset.findings if finding.code == code}
        models = {name: None for note in notes for name in note.models or audited if name not in found}
        if models or not audited:
            gaps[code] = [] if len(models) == len(audited) else list(models)
    return gaps


def unchecked_phrase(datasets: Iterable[DatasetResult], name: Callable[[str], str] = finding_name) -> str:
    """The same in words, or empty. `name` writes a check's code."""
    codes: dict[str, list[str]] = defaultdict(list)
    for dataset in datasets:
        for code, models in unchecked(dataset).items():
            codes[f"for {joined(models, 3)}: " if models else ""].append(name(code))
    return "; ".join(whose + ", ".join(dict.fromkeys(codes[whose])) for whose in sorted(codes))


def checks_table(results: Results) -> Table | Paragraph:
    """One row for each outcome and reason, so that it stays short however many datasets there are."""
    if not any(dataset.checked for dataset in results.datasets.values()):
        text = "These results do not record which checks could run, so the lack of a finding proves nothing."
        return Paragraph(text, "method", "The audit.")
    grouped: dict[tuple[Outcome, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, dataset in results.datasets.items():
        for code in dataset.checked:
            for ending in dict.fromkeys(_endings(dataset, code)):
                grouped[ending][code].append(name)
    rows = []
    for outcome, remark in sorted(grouped, key=lambda key: (list(_TITLES).index(key[0]), bool(key[1]))):
        codes = (
            finding_name(code) + (f" (on {joined(names, 3)})" if len(names) < len(results.datasets) else "")
            for code, names in grouped[outcome, remark].items()
        )
        title, style = _TITLES[outcome]
        rows.append([Cell(title, style=style), Cell(f"{capitalised('; '.join(codes))}. {remark}".strip())])
    reading = "Clear means that the check ran and found nothing."
    columns = [Column("Outcome"), Column("Checks", "prose")]
    return Table("The audit’s checks", reading, columns, rows, style="unsorted")


def _endings(dataset: DatasetResult, code: str) -> Iterator[tuple[Outcome, str]]:
    """A check stands in several rows where it ended differently for different models."""
    outcome, notes = dataset.checked[code], dataset.check_notes.get(code, [])
    gaps = [note for note in notes if note.outcome == "not_checked"]
    exempt = [note for note in notes if note.outcome == "not_applicable"]
    audited = set(dataset._user_models)
    examined = audited - {name for note in gaps + exempt for name in note.models or audited}
    yield from (("not_checked", with_quoted_keys(f"{sentence(_remark(gap))} {gap.remedy}")) for gap in gaps)
    if outcome in ("found", "not_applicable"):
        yield outcome, ""
    elif examined:
        whose = [f"for {joined(name for name in dataset.ranking if name in examined)}"] if gaps else []
        limits = [
            note.reason if set(note.models) == examined else _remark(note)
            for note in notes
            if note.outcome == "clear"
        ]
        remark = "; ".join(whose + limits)
        yield "clear", sentence(with_quoted_keys(remark)) if remark else ""


def _remark(note: CheckNote) -> str:
    return f"for {joined(note.models)}: {note.reason}" if note.models else note.reason
