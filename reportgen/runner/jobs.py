"""What a model asks the dispatcher for, and what it remembers of the replies."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from reportgen.models.assignment import Answer, Assignment
from reportgen.models.recipe import Recipe

MOST_WARNINGS = 10

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Job:
    assignment: Assignment
    recipes: tuple[Recipe, ...]
    receive: Callable[[Sequence[Answer]], None]
    """Called once, with an answer for each recipe. Jobs finish in any order."""
    is_repeat: bool = False
    """The search has done these fits already, so they do not count as progress."""


Rounds = Generator[Iterable[Job], None, Result]
"""Work in rounds: each is resumed when all the jobs that it yielded are done."""


@dataclass(eq=False)
class Remarks:
    """Warnings and notes, each once, in an order that does not depend on which fit finished first."""

    warnings: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)

    def hear(self, answer: Answer) -> None:
        self.warnings.update(answer.warnings)
        self.notes.update(answer.notes)
        if len(self.warnings) > MOST_WARNINGS:
            self.warnings = set(sorted(self.warnings)[:MOST_WARNINGS])

    def note(self, note: str | None) -> None:
        if note:
            self.notes.add(note)
