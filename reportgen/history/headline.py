"""The worst that happened between two versions, in a line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.history.changes import Change, Diff, MetricChange
from reportgen.results import merit
from reportgen.text.english import counted, in_prose, joined
from reportgen.text.numbers import format_short, format_value

_MOST_NAMED = 4
_MOST_IN_DETAIL = 2
_LARGE_LOSS = 0.1
"""As a share of the value. Wide intervals can hide such a loss, so it is named whatever its verdict."""


@dataclass(frozen=True)
class Setback:
    kind: str
    """regression, failed, worse, warning, failing, removed or unproven."""
    brief: str
    detail: str = ""
    """Continues `brief`."""
    statement: str = ""
    """Of the requirement that ends `detail`."""


def headline(diff: Diff) -> str:
    if found := list(setbacks(diff)):
        texts = (each.brief + each.detail * (at < _MOST_IN_DETAIL) for at, each in enumerate(found))
        return "No regression, but " * (found[0].kind == "unproven") + "; ".join(texts)
    if any(each.verdict != "unchanged" for each in (*diff.metrics, *diff.slices, *diff.gaps)):
        return "No regression"
    causes = (diff.spec, diff.data, diff.split, diff.libraries, diff.code, diff.files)
    effects = (diff.analyses, diff.settings, diff.findings, diff.requirements)
    return "No regression, and no metric changed" if any((*causes, *effects)) else "No changes"


def setbacks(diff: Diff, with_titles: bool = False) -> Iterator[Setback]:
    """Each kind of bad news, the gravest first. `with_titles` suits a document, which names no codes."""
    datasets = list(dict.fromkeys(each.dataset for each in diff.metrics))
    several = len(datasets) > 1

    def name(change: MetricChange) -> str:
        return in_prose(change.title) if with_titles else change.metric

    def worsened(changes: Sequence[MetricChange], kind: str, brief: str) -> Iterator[Setback]:
        if ranked := sorted(changes, key=relative_loss, reverse=True):
            names = dict.fromkeys(map(name, ranked))
            worst = _fall(ranked[0], name(ranked[0]), several)
            if len(ranked) > 1:
                among = "" if with_titles else f" ({joined(names, _MOST_NAMED)})"
                yield Setback(kind, brief + among, f", most of all {worst}")
            else:
                yield Setback(kind, f"{brief}: {worst}")

    fallen = [each for each in diff.metrics if each.verdict == "regression" and each.new is not None]
    # What vanished or lost its value stands first among the regressions.
    lost = diff.regressions[: len(diff.regressions) - len(fallen)]
    yield from worsened(fallen, "regression", counted(len(fallen), "regression"))
    if lost:
        texts = [each.removeprefix(f"{datasets[0]}: ") for each in lost] if len(datasets) == 1 else lost
        brief = counted(len(lost), "further regression" if fallen else "regression")
        yield Setback("regression", brief, f": {joined(texts, _MOST_NAMED)}")
    failed = [each for each in diff.requirements if each.new == "failed"]
    yield from _requirements([each for each in failed if each.old != "failed"], "failed", "newly failed")
    # A gap and its ratio are one disparity.
    gaps = {(each.dataset, each.model, each.column, each.metric): each for each in _worse(diff.gaps)[::-1]}
    for changes, noun, verb in (
        (_worse(diff.metrics), "other metric" if diff.regressions else "metric", "worsened"),
        ([each for each in diff.metrics if each.tolerated], "metric", "worsened within the tolerance"),
        (list(gaps.values()), "fairness gap", "worsened"),
        (_worse(diff.slices), "slice value", "worsened"),
    ):
        yield from worsened(changes, "worse", f"{counted(len(changes), noun)} {verb}")
    if codes := [each.code for each in diff.findings if each.is_new_warning]:
        among = "" if with_titles else f" ({joined(dict.fromkeys(codes), _MOST_NAMED)})"
        yield Setback("warning", counted(len(codes), "new warning") + among)
    yield from _requirements([each for each in failed if each.old == "failed"], "failing", "still failing")
    yield from _requirements([each for each in diff.requirements if each.new is None], "removed", "removed")
    unproven = list(filter(is_unproven_loss, diff.metrics))
    yield from worsened(unproven, "unproven", f"{counted(len(unproven), 'value')} worsened within noise")


def is_unproven_loss(change: MetricChange) -> bool:
    """A loss in a primary metric that counts as noise, although it is large or one interval shows it."""
    loss = relative_loss(change)
    if not change.primary or change.baseline or change.tolerated or change.verdict != "within noise":
        return False
    test, new = change.paired, change.new
    is_outside = any(
        low is not None and high is not None and value is not None and not low <= value <= high
        for low, value, high in (
            (change.old_low, new, change.old_high),
            *([(test.low, 0, test.high)] if test else []),
        )
    )
    return loss >= _LARGE_LOSS or (loss > 0 and is_outside)


def _worse(changes: Sequence[MetricChange]) -> list[MetricChange]:
    return [each for each in changes if each.verdict == "worse"]


def _requirements(changes: Sequence[Change], kind: str, outcome: str) -> Iterator[Setback]:
    if changes:
        detail = f"{', among them' * (len(changes) > 1)}: {changes[0].what}"
        yield Setback(kind, f"{counted(len(changes), 'requirement')} {outcome}", detail, changes[0].what)


def _fall(change: MetricChange, name: str, with_dataset: bool) -> str:
    subject = f"{name} of {change.model}"
    if change.measure:
        subject = f"the {name} {change.measure} of {change.model} across {change.column}"
    elif change.column is not None:
        subject += f" where {change.column} is {change.slice}"
    old, new = (format_value(value, change, change.scale) for value in (change.old, change.new))
    if old == new:
        old, new = (format_short(value or 0, 10) for value in (change.old, change.new))
    return f"{subject}{f' on {change.dataset}' * with_dataset}, from {old} to {new}"


def relative_loss(change: MetricChange) -> float:
    """The loss as a share of the larger value, which compares metrics of different units."""
    if change.old is None or change.new is None:
        return 0.0
    size = max(abs(change.old), abs(change.new)) or 1.0
    return (merit(change.old, change.better) - merit(change.new, change.better)) / size
