"""What a diff holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

Verdict = Literal["regression", "worse", "within noise", "better", "changed", "unchanged", "new"]


@dataclass(frozen=True)
class Change:
    """One value before and after. None stands for a side on which it is absent."""

    what: str
    old: Any
    new: Any


@dataclass(frozen=True)
class MetricChange:
    dataset: str
    model: str
    metric: str
    primary: bool
    old: float | None
    old_low: float | None
    old_high: float | None
    new: float | None
    change: float | None
    verdict: Verdict
    unit: str


@dataclass(frozen=True)
class FindingChange:
    dataset: str
    status: str
    """new, resolved, no longer checked, now a warning or a note, acknowledged, or no longer acknowledged."""
    code: str
    severity: str
    model: str | None
    column: str | None
    message: str


@dataclass(frozen=True)
class Diff:
    rule: str
    regressions: list[str]
    warnings: list[str]
    spec: list[Change]
    data: list[Change]
    split: list[Change]
    libraries: list[Change]
    code: list[Change]
    """The user's own modules, logo and templates."""
    metrics: list[MetricChange]
    analyses: list[Change]
    """The values in each analysis's summary."""
    settings: list[Change]
    """What the run chose: parameters, thresholds and leaders."""
    findings: list[FindingChange]
    requirements: list[Change]
    """Those whose outcome changed, and those that still fail."""

    @property
    def regressed(self) -> bool:
        return bool(self.regressions)


def changes(old: Any, new: Any, name: str = "") -> Iterator[Change]:
    """The values that differ between two nested dicts, each with its dotted path."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from changes(old.get(key), new.get(key), f"{name}.{key}" if name else key)
    elif old != new:
        yield Change(name, old, new)
