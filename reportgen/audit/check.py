"""What a check is, and how one is registered."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from reportgen.audit.case import Case
from reportgen.results import Finding


@dataclass(frozen=True)
class Evidence:
    """What a check saw, in plain sentences with their numbers. What is not grave is a note."""

    message: str
    is_warning: bool = True
    model: str | None = None
    column: str | None = None


Function = Callable[[Case], Iterator[Evidence]]


@dataclass(frozen=True)
class Check:
    code: str
    looks_for: str
    advice: str
    function: Function

    def run(self, case: Case) -> Iterator[Finding]:
        for seen in self.function(case):
            yield Finding(
                code=self.code,
                severity="warning" if seen.is_warning else "note",
                message=seen.message,
                model=seen.model,
                column=seen.column,
                advice=self.advice,
            )


REGISTERED: list[Check] = []


def check(looks_for: str, advice: str) -> Callable[[Function], Function]:
    """Register a function as the check for the finding whose code is its name."""

    def register(function: Function) -> Function:
        REGISTERED.append(Check(function.__name__, looks_for, advice, function))
        return function

    return register
