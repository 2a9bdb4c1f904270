"""Timing, and the rows of the speed table."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """Our cost beside a peer's. `at_least` is a speed-up, `at_most` a share of the peer's cost."""

    work: str
    peer: str
    ours: float
    theirs: float
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "s"
    condition: tuple[str, bool] | None = None
    """A further part of the target, and whether it holds."""

    def cells(self) -> list[str]:
        if self.at_least is not None:
            ratio = self.theirs / self.ours
            target, met = (
                "no slower" if self.at_least == 1 else f"{self.at_least:g}× faster",
                ratio >= self.at_least,
            )
        elif self.at_most is None:  # a peer that is only shown
            ratio, target, met = self.theirs / self.ours, "none", None
        else:
            ratio = self.ours / self.theirs
            target, met = f"at most {self.at_most:g}×", ratio <= self.at_most
        if self.condition:
            target, met = f"{target}, {self.condition[0]}", met and self.condition[1]
        costs = [f"{cost:.3g} {self.unit}" for cost in (self.ours, self.theirs)]
        shown = f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2f}×"
        return [
            self.work,
            self.peer,
            *costs,
            shown,
            target,
            "" if met is None else "met" if met else "**missed**",
        ]


def cpu_seconds(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The least CPU time of some runs, and the last one's answer."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        answer = work()
        times.append(time.process_time() - start)
    return min(times), answer


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def speed_table(rows: Iterable[Row]) -> str:
    header = ["Work", "Peer", "Ours", "Peer's", "Ratio", "Target", ""]
    return markdown(header, (row.cells() for row in rows))
