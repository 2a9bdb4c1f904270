"""Fits the outline to a user's copy of a template from the first release, which would drop newer parts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from reportgen.render.outline import Outline
from reportgen.render.parts import Figure, Part, Section


def fitted_outline(report: Outline, overrides: Mapping[str, str]) -> Outline:
    pages = [text for name, text in overrides.items() if name.endswith(".html")]
    sections = report.sections
    if any("report.sections" in text and not re.search(r"block\s+requirements", text) for text in pages):
        # Such a page shows the body only of a section whose block it knows.
        sections = [replace(s, block="own_section") if s.block == "requirements" else s for s in sections]
    if "in part.panels" in overrides.get("parts.html", ""):
        # Such a macro sets all panels in one row, however many there are.
        sections = list(map(_with_single_rows, sections))
    return replace(report, sections=sections)


def _with_single_rows(section: Section) -> Section:
    parts = [each for part in section.parts for each in _rows(part)]
    return replace(section, parts=parts, subsections=list(map(_with_single_rows, section.subsections)))


def _rows(part: Part) -> Iterator[Part]:
    if not isinstance(part, Figure):
        yield part
        return
    for place, row in enumerate(part.rows):
        yield replace(part, title=part.title + ", continued" * bool(place), panels=[each for _, each in row])
