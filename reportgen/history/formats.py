"""A diff for a terminal, a pull request or a program. Its tables give causes first, then effects."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from rich.cells import cell_len

from reportgen.errors import printable
from reportgen.history.changes import Change, Diff, MetricChange
from reportgen.text.english import counted
from reportgen.text.escaping import markdown_text
from reportgen.text.numbers import UNDEFINED, format_change, format_interval, format_value

_MOST_CHARACTERS = 100
_ORDER = ("regression", "worse", "better", "changed", "within noise", "new")

MOST_MARKDOWN_ROWS = 40
"""For each table or list, since a comment on a pull request has a limited size."""


@dataclass(frozen=True)
class DiffTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def tables(diff: Diff) -> list[DiffTable]:
    return [table for table in _all_tables(diff) if table.rows]


def _all_tables(diff: Diff) -> Iterator[DiffTable]:
    yield _values("Spec", "key", diff.spec)
    yield _values("Data", "what", diff.data)
    yield _values("Split", "what", diff.split)
    yield _values("Libraries", "library", diff.libraries)
    yield _values("Own modules and templates", "file", diff.code)
    yield _metrics(diff.metrics)
    yield _values("Analyses", "what", diff.analyses)
    yield _values("Chosen settings", "what", diff.settings)
    findings = [
        (
            each.status,
            f"{each.code} ({each.severity})",
            _about(each.dataset, each.model, each.column),
            each.message,
        )
        for each in diff.findings
    ]
    yield DiffTable("Findings", ("status", "finding", "about", "message"), findings)
    yield _values("Requirements", "requirement", diff.requirements)


def _about(*names: str | None) -> str:
    return ", ".join(name for name in names if name is not None)


def _values(title: str, subject: str, changes: Sequence[Change]) -> DiffTable:
    return DiffTable(
        title, (subject, "old", "new"), [(each.what, *_excerpts(each.old, each.new)) for each in changes]
    )


def _excerpts(old: Any, new: Any) -> list[str]:
    """Both values, cut where they are long so that the first difference still shows."""
    texts = [
        UNDEFINED if each is None else each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)
        for each in (old, new)
    ]
    if max(map(len, texts)) <= _MOST_CHARACTERS:
        return texts
    alike = next((at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), min(map(len, texts)))
    start = max(alike - _MOST_CHARACTERS // 4, 0)
    end = start + _MOST_CHARACTERS
    return ["…" * bool(start) + text[start:end] + "…" * (len(text) > end) for text in texts]


def _metrics(metrics: Sequence[MetricChange]) -> DiffTable:
    moved = [each for each in metrics if each.verdict != "unchanged"]
    moved.sort(key=lambda each: (_ORDER.index(each.verdict), not each.primary))
    rows = [
        (
            each.dataset,
            each.model,
            each.metric + " (primary)" * each.primary,
            format_value(each.old, each),
            format_interval(each.old_low, each.old_high, each, each.old),
            format_value(each.new, each),
            format_change(each.change, each),
            each.verdict,
        )
        for each in moved
    ]
    header = ("dataset", "model", "metric", "old", "old interval", "new", "change", "verdict")
    unchanged = len(metrics) - len(moved)
    return DiffTable(
        "Metrics", header, rows, f"Unchanged values, not shown: {unchanged:,}." if unchanged else ""
    )


def format_diff(diff: Diff, form: Literal["text", "md", "json"]) -> str:
    if form == "json":
        return json.dumps({"regressed": diff.regressed, **asdict(diff)}, indent=2) + "\n"
    blocks = _markdown(diff) if form == "md" else _text(diff)
    return "\n\n".join("\n".join(lines) for lines in blocks if lines) + "\n"


def _headline(diff: Diff) -> str:
    if count := len(diff.regressions):
        return counted(count, "regression")
    if any(each.verdict != "unchanged" for each in diff.metrics):
        return "No regression"
    return "No regression, and no metric changed" if tables(diff) else "No changes"


def _text(diff: Diff) -> Iterator[list[str]]:
    for table in tables(diff):
        yield [table.title, *_aligned(table), *[f"  {table.note}"] * bool(table.note)]
    yield [printable(f"Warning: {warning}") for warning in diff.warnings]
    yield [f"{_headline(diff)}.", *(printable(f"  {regression}") for regression in diff.regressions)]
    yield [diff.rule]


def _aligned(table: DiffTable) -> Iterator[str]:
    rows = [list(map(printable, row)) for row in (table.header, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        yield "  " + "  ".join(cells).rstrip()


def _markdown(diff: Diff) -> Iterator[list[str]]:
    yield [f"## reportgen: {_headline(diff)}"]
    yield from _capped([f"- **Warning:** {_escaped(warning)}" for warning in diff.warnings])
    for table in tables(diff):
        yield [f"### {table.title}"]
        head = [_row(table.header), "|" + " --- |" * len(table.header)]
        yield from _capped([_row(row) for row in table.rows], head)
        yield [table.note] * bool(table.note)
    yield ["### Verdict"]
    yield from _capped([f"- **Regression:** {_escaped(regression)}" for regression in diff.regressions])
    yield [diff.rule if diff.regressed else f"There is no regression. {diff.rule}"]


def _capped(lines: Sequence[str], head: Sequence[str] = ()) -> Iterator[list[str]]:
    yield [*head, *lines[:MOST_MARKDOWN_ROWS]]
    if (rest := len(lines) - MOST_MARKDOWN_ROWS) > 0:
        yield [f"And {rest:,} more, which `--format text` shows."]


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_escaped, cells))} |"


def _escaped(text: str) -> str:
    """With its line breaks spelt out, since one may be the change."""
    return str(markdown_text(printable(text)))
