"""What the audit found."""

from __future__ import annotations

from reportgen.render.context import ViewContext
from reportgen.render.parts import Entries, Entry, Paragraph, Section
from reportgen.render.sections.checks import unchecked_phrase, with_quoted_keys
from reportgen.results import Finding
from reportgen.text.english import sentence, with_full_stop


def findings_section(context: ViewContext) -> Section:
    findings = sorted(context.dataset.findings, key=lambda finding: finding.severity != "warning")
    if not findings:
        text = "The checks that ran found nothing. That is no proof: they see only data and predictions."
        if unchecked := unchecked_phrase([context.dataset]):
            text += f" Not checked: {unchecked}."
        return Section("findings", "Findings", [Paragraph(text)])
    entries = []
    for before, finding in zip([None, *findings], findings, strict=False):
        entries.append(finding_entry(finding, with_advice=before is None or before.advice != finding.advice))
    return Section("findings", "Findings", [Entries(entries)])


def finding_entry(finding: Finding, with_advice: bool, dataset: str | None = None) -> Entry:
    unnamed = [name for name in (finding.model, finding.column) if name and name not in finding.message]
    about = ", ".join(filter(None, (dataset, *unnamed)))
    details = [sentence(with_quoted_keys(finding.advice))] if with_advice and finding.advice else []
    if finding.acknowledged:
        details.append(f"Acknowledged by the author: {with_full_stop(finding.acknowledged)}")
    lead = f"{finding.code} ({about}):" if about else f"{finding.code}:"
    return Entry(finding.severity.title(), with_full_stop(finding.message), lead, details, finding.severity)
