"""A diff as titled tables of plain text: causes first, then effects."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.history.changes import Change, Diff, MetricChange
from reportgen.text.numbers import UNDEFINED, format_change, format_interval, format_value

_MOST_CHARACTERS = 100
_ORDER = ("regression", "worse", "better", "within noise", "new")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def tables(diff: Diff) -> list[Table]:
    return [table for table in _all_tables(diff) if table.rows]


def _all_tables(diff: Diff) -> Iterator[Table]:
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
    yield Table("Findings", ("status", "finding", "about", "message"), findings)
    yield _values("Requirements", "requirement", diff.requirements)


def _about(*names: str | None) -> str:
    return ", ".join(name for name in names if name is not None)


def _values(title: str, subject: str, changes: Sequence[Change]) -> Table:
    return Table(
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


def _metrics(metrics: Sequence[MetricChange]) -> Table:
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
    return Table("Metrics", header, rows, f"Unchanged values, not shown: {unchanged:,}." if unchanged else "")
