"""Which function shows each record, and where in the report."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from reportgen.analyses import ANALYSES
from reportgen.render.context import ViewContext
from reportgen.render.parts import Paragraph
from reportgen.results import WithAnalyses

Position = Literal["performance", "diagnostics", "end"]
"""After a model's confusion matrix; as panels of its figure of diagnostics; or last in the section."""
Function = TypeVar("Function", bound=Callable[..., Iterable[Any]])


@dataclass(frozen=True)
class View:
    function: Callable[..., Iterable[Any]]
    """Takes the record and the context. Yields parts, or panels if its position is `diagnostics`."""
    position: Position
    order: int
    """Among the views of one position, the lowest comes first."""


VIEWS: dict[Any, View] = {}


def view(record: Any, position: Position = "end", order: int = 100) -> Callable[[Function], Function]:
    """Register a function as the view of the analysis that stores this type of record."""

    def register(function: Function) -> Function:
        VIEWS[record] = View(function, position, order)
        return function

    return register


def analysis_parts(result: WithAnalyses, context: ViewContext, position: Position) -> Iterator[Any]:
    """What the views of this position make of a model's or a dataset's records."""
    found = [(VIEWS[each.record], record) for each, record in result._records() if each.record in VIEWS]
    for shown, record in sorted(found, key=lambda pair: pair[0].order):
        if shown.position == position:
            yield from shown.function(record, context)


def skipped_parts(result: WithAnalyses) -> Iterator[Paragraph]:
    for name, reason in result.skipped_analyses.items():
        title = ANALYSES[name].title if name in ANALYSES else name
        yield Paragraph(f"Left out, as {reason}.", "aside", f"{title}.")
    for name in result._unknown_records():
        yield Paragraph("It is in results.json, but only a later release can show it.", "aside", f"{name}.")
