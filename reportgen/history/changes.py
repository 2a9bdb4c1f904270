"""What a diff holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from reportgen.results import merit, rounded
from reportgen.results.claims import Claim, ClaimOutcome, passes, worst

Verdict = Literal[
    "regression", "not comparable", "worse", "better", "changed", "within noise", "new", "unchanged"
]
"""The gravest first."""


@dataclass(frozen=True)
class Change:
    """One value before and after. None stands for a side on which it is absent."""

    what: str
    old: Any
    new: Any


@dataclass(frozen=True)
class PairedTest:
    """Of the new value minus the old one. Without a p-value, `reason` says why there is no test."""

    low: float | None = None
    high: float | None = None
    test: str | None = None
    p_value: float | None = None
    approximate: bool = False
    reason: str | None = None
    p_adjusted: float | None = None


Tests = Mapping[str, Mapping[tuple[str, str], PairedTest]]
"""For each dataset whose rows were paired, by model and metric."""


@dataclass(frozen=True)
class MetricChange:
    """A metric on all test rows, on one slice of a column, or as a gap or ratio across a column."""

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
    title: str
    unit: str
    better: str
    new_low: float | None
    new_high: float | None
    baseline: bool = False
    tolerated: bool = False
    """It would be a regression, were it not for the tolerance."""
    paired: PairedTest | None = None
    column: str | None = None
    slice: str | None = None
    measure: str | None = None
    """gap or ratio."""
    new_rows: bool = False
    """The two values are of different test rows."""
    outcome: ClaimOutcome | None = None
    """Of its claim, if the gate has one about it."""

    @property
    def gain(self) -> float | None:
        """The change, positive where it is for the better."""
        if self.old is None or self.new is None:
            return None
        return minus(merit(self.new, self.better), merit(self.old, self.better))

    def is_significant(self, confidence: float) -> bool | None:
        """None without a paired test."""
        if self.paired is None or self.paired.p_adjusted is None:
            return None
        return rounded(self.paired.p_adjusted) < rounded(1 - confidence)

    @property
    def scale(self) -> float:
        """What sets the decimals of all its numbers: the larger value, or the old interval's width."""
        return max(abs(self.old or 0), abs(self.new or 0), (self.old_high or 0) - (self.old_low or 0))

    @property
    def is_notable(self) -> bool:
        return self.tolerated or self.verdict in ("regression", "worse", "better", "changed")


@dataclass(frozen=True)
class FindingChange:
    dataset: str
    status: str
    """Such as new, resolved or no longer checked; docs/git-and-ci.md lists them all."""
    code: str
    severity: str
    model: str | None
    column: str | None
    message: str
    acknowledged: bool = False

    @property
    def is_new_warning(self) -> bool:
        return self.severity == "warning" and self.status in (
            "new",
            "now a warning",
            "no longer acknowledged",
        )


@dataclass(frozen=True)
class RequirementChange:
    key: str
    what: str
    """Its statement, from the later report that has it."""
    old: ClaimOutcome | None
    new: ClaimOutcome | None

    @property
    def fails(self) -> bool:
        return self.new is not None and not passes(self.new)

    @property
    def failed_before(self) -> bool:
        return self.old is not None and not passes(self.old)


@dataclass(frozen=True)
class Diff:
    rule: str
    claims: list[Claim]
    """What the gate rests on: one for each gated value, and for each thing that vanished."""
    regressions: list[str]
    unchecked: list[str]
    """The models of both reports that have no gated value to compare."""
    warnings: list[str]
    spec: list[Change]
    data: list[Change]
    split: list[Change]
    libraries: list[Change]
    code: list[Change]
    """The user's own modules, logo and templates."""
    files: list[Change]
    """Saved models, and the files that models and metrics read."""
    metrics: list[MetricChange]
    slices: list[MetricChange]
    gaps: list[MetricChange]
    analyses: list[Change]
    """The values in each analysis's summary."""
    settings: list[Change]
    """What the run chose: parameters, thresholds and leaders."""
    findings: list[FindingChange]
    requirements: list[RequirementChange]
    """Those whose outcome changed, and those that still fail."""
    verdict: Change
    """Each report's own: green, amber or red."""

    @property
    def outcome(self) -> ClaimOutcome:
        return worst(self.claims)

    @property
    def regressed(self) -> bool:
        """Whether the gate fails, as it also does where the reports cannot be compared."""
        return not passes(self.outcome)


def minus(first: float, second: float) -> float:
    """In decimals, so that a fall from 0.8 to 0.7 is exactly the tolerance 0.1."""
    return float(Decimal(repr(first)) - Decimal(repr(second)))


def changes(old: Any, new: Any, name: str = "") -> Iterator[Change]:
    """The values that differ between two nested dicts, each with its dotted path."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from changes(old.get(key), new.get(key), f"{name}.{key}" if name else key)
    elif old != new:
        yield Change(name, old, new)
