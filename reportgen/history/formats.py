"""A diff for a terminal, a pull request or a program."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Literal

from rich.cells import cell_len

from reportgen.errors import printable
from reportgen.history.changes import Diff
from reportgen.history.tables import Table, tables
from reportgen.text.english import counted
from reportgen.text.escaping import markdown_text

MOST_MARKDOWN_ROWS = 40
"""For each table or list, since a comment on a pull request has a limited size."""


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


def _aligned(table: Table) -> Iterator[str]:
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
