"""Searches some rows for the segment with the clearest fault, and tests it on the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reportgen.inference.design import Design
from reportgen.inference.faults import Fault, Kind, possible_faults
from reportgen.metrics.arrays import Array, divide
from reportgen.metrics.sample import Sample

LEVEL = 0.025
"""Half of the promised 5%, which leaves room for the t approximation."""
MIN_ROWS = 15
"""In a segment, among the rows that find it."""
MOST_SHARE = 0.7
MOST_SEARCHED_ROWS = 20_000
MOST_PAIRED = 10
_COST_OF_A_BOUND = 2
"""On the scale of z², as in Akaike's criterion, so that a needless condition is left off."""
_COST_OF_A_PAIR = 4
"""More for a second feature, since it is the best of many."""


@dataclass(frozen=True, eq=False)
class Binned:
    """A feature in a few bins, and the conditions on it that a segment may have."""

    column: str
    bins: Array
    """By entry."""
    members: Array
    """Whether each bin (a column) meets each condition (a row)."""
    bounds: Array
    """How many comparisons each condition makes."""
    texts: Sequence[str]


class Condition(NamedTuple):
    feature: Binned
    number: int

    @property
    def is_met(self) -> Array:
        return np.asarray(self.feature.members[self.number][self.feature.bins])


@dataclass(frozen=True, eq=False)
class Confirmed:
    conditions: tuple[Condition, ...]
    inside: Array
    kind: Kind
    classes: tuple[int, ...]
    p_value: float


def halves(design: Design) -> tuple[Array, Array]:
    """Masks of the entries that find and that confirm. The latter come later, and from other groups.

    With both groups and time, half of the entries are in neither.
    """
    sides = []
    if design.times is not None and "time blocks" in design.clusters:
        sides.append(design.times < max(np.median(design.times), design.times.min() + 1))
    if "groups" in design.clusters or not sides:
        units = design.units("groups" if "groups" in design.clusters else "rows")
        sides.append((design.generator("segments").permutation(units.count) % 2 == 0)[units.codes])
    return np.all(sides, axis=0), ~np.any(sides, axis=0)


def confirmed_segments(
    sample: Sample, design: Design, features: Sequence[Binned], finds: Array, confirms: Array
) -> Iterator[Confirmed]:
    """Each round tests one segment and sets its rows aside.

    The first failure ends the rounds, so the chance of any false alarm is that of one test.
    """
    left = np.arange(len(sample))
    while finds[left].sum() >= 2 * MIN_ROWS:
        part, part_design = sample.take(left), design.take(left)
        faults, searched = possible_faults(part, part_design), np.flatnonzero(finds[left])
        if len(searched) > MOST_SEARCHED_ROWS:
            searched = design.generator("searched").choice(searched, MOST_SEARCHED_ROWS, replace=False)
        weights = 1.0 if part.weights is None else part.weights[searched]
        clusters = [part_design.units(unit).codes[searched] for unit in part_design.clusters]
        best = _Search(faults, searched, weights, left[searched], clusters).best(features) if faults else None
        if best is None:
            return
        inside = np.all([each.is_met for each in best.conditions], axis=0)
        tested = np.flatnonzero(confirms[left])
        # The design of the confirming rows alone, so that their period has its own time blocks.
        p_value = best.fault.take(tested).p_value(
            best.sign, np.flatnonzero(inside[left][tested]), part.take(tested), part_design.take(tested)
        )
        if p_value >= LEVEL:
            return
        kind = best.fault.opposite if best.sign < 0 and best.fault.opposite else best.fault.kind
        yield Confirmed(best.conditions, inside, kind, best.fault.classes, p_value)
        left = left[~inside[left]]


class _Candidate(NamedTuple):
    merit: float
    conditions: tuple[Condition, ...]
    fault: Fault
    sign: int


class _Search:
    """Sums each fault's terms by bin. Every segment's sum is then a product of small matrices."""

    def __init__(
        self,
        faults: list[Fault],
        entries: Array,
        weights: Array | float,
        binned_at: Array,
        clusters: list[Array],
    ) -> None:
        self.faults, self.binned_at, self.clusters = faults, binned_at, clusters
        terms = np.vstack([fault.terms[:, entries] for fault in faults]) * weights
        floors = np.vstack([fault.floors[:, entries] for fault in faults]) * np.square(weights)
        # Either alone misleads where events are rare: the one without any event, the other with a few.
        variances = np.where(floors.any(axis=1, keepdims=True), (floors + terms**2) / 2, terms**2)
        self.columns = np.vstack([np.ones(len(entries)), terms, variances])

    def best(self, features: Sequence[Binned]) -> _Candidate | None:
        self.bins = {feature: feature.bins[self.binned_at] for feature in features}
        singles = [found for feature in features if (found := self._best_of(feature))]
        singles.sort(key=lambda each: -each.merit)
        paired = [each.conditions[0].feature for each in singles[:MOST_PAIRED]]
        pairs = [found for pair in combinations(paired, 2) if (found := self._best_of(*pair))]
        return max([*singles, *pairs], key=lambda each: each.merit, default=None)

    def _design_effect(self, conditions: tuple[Condition, ...], fault: Fault) -> float:
        """How far clusters widen a segment's sum, or chance would favour segments of whole groups."""
        if not self.clusters:
            return 1.0
        inside = np.all([each.is_met[self.binned_at] for each in conditions], axis=0)
        terms = self.columns[1 + self.faults.index(fault) * len(fault.terms), inside]
        terms = terms - terms.mean()
        squares = max(np.square(np.bincount(codes[inside], terms)).sum() for codes in self.clusters)
        # A segment inside a few clusters can show no spread between them, and could never be confirmed.
        if min(np.count_nonzero(np.bincount(codes[inside])) for codes in self.clusters) < 3:
            return np.inf
        return max(1.0, float(divide(squares, np.square(terms).sum(), 1)))

    def _best_of(self, *features: Binned) -> _Candidate | None:
        shape = [each.members.shape[1] for each in features]
        cells = self.bins[features[0]]
        if len(features) == 2:
            cells = cells * shape[1] + self.bins[features[1]]
        sums = np.array([np.bincount(cells, each, int(np.prod(shape))) for each in self.columns])
        sums = sums.reshape(-1, *shape) @ features[-1].members.T
        bounds = features[-1].bounds
        if len(features) == 2:
            sums, bounds = features[0].members @ sums, features[0].bounds[:, None] + bounds
        is_allowed = (sums[0] >= MIN_ROWS) & (sums[0] <= MOST_SHARE * len(cells))
        if not is_allowed.any():
            return None
        totals, variances = np.split(sums[1:, is_allowed], 2)
        by_fault = np.split(divide(totals, np.sqrt(variances), 0), len(self.faults))
        ways = [
            (fault, sign, (sign * z).min(axis=0))
            for fault, z in zip(self.faults, by_fault, strict=True)
            for sign in (1, -1)[: 1 + bool(fault.opposite)]
        ]
        z = np.array([each for _, _, each in ways])
        # Rounded, so that the last bits of a sum never choose between equal segments.
        merits = (z * np.abs(z) - _COST_OF_A_BOUND * bounds[is_allowed]).round(6)
        way, place = np.unravel_index(merits.argmax(), merits.shape)
        conditions = tuple(map(Condition, features, np.argwhere(is_allowed)[place].tolist()))
        fault, sign, _ = ways[way]
        cost = _COST_OF_A_BOUND * bounds[is_allowed][place]
        merit = (merits[way, place] + cost) / self._design_effect(conditions, fault) - cost
        return _Candidate(float(merit) - _COST_OF_A_PAIR * (len(features) - 1), conditions, fault, sign)
