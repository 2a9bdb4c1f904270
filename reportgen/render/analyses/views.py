"""Which function shows each record, and where in the report."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from reportgen.render.context import ViewContext
from reportgen.render.parts import Paragraph
from reportgen.render.wording import with_quoted_keys
from reportgen.results import WithAnalyses
from reportgen.results.analyses.kinds import KINDS

Position = Literal["performance", "diagnostics", "end", "comparison"]
"""After a model's confusion matrix; as panels of its figure of diagnostics; last in its section; or last in
the dataset's comparison, once for all models."""
Function = TypeVar("Function", bound=Callable[..., Iterable[Any]])


@dataclass(frozen=True)
class View:
    function: Callable[..., Iterable[Any]]
    """Takes the record and the context. Yields parts, or panels if its position is `diagnostics`.

    At `comparison` it takes the models' records by name, in the order of the ranking.
    """
    order: int
    """Among the views of one position, the lowest comes first."""


VIEWS: dict[tuple[Any, Position], View] = {}


def view(record: Any, position: Position = "end", order: int = 100) -> Callable[[Function], Function]:
    """Register a function as a view of the analysis that stores this type of record."""

    def register(function: Function) -> Function:
        VIEWS[record, position] = View(function, order)
        return function

    return register


def analysis_parts(result: WithAnalyses, context: ViewContext, position: Position) -> Iterator[Any]:
    """What the views of this position make of a model's or a dataset's records."""
    records = ((each.record, record) for each, record in result._records())
    return _parts(records, context, position)


def comparison_parts(context: ViewContext) -> Iterator[Any]:
    """What the views that set the models side by side make of their records."""
    by_type: dict[Any, dict[str, Any]] = {}
    for name, model in context.ranked:
        for each, record in model._records():
            by_type.setdefault(each.record, {})[name] = record
    return _parts(by_type.items(), context, "comparison")


def _parts(records: Iterable[tuple[Any, Any]], context: ViewContext, position: Position) -> Iterator[Any]:
    found = [(VIEWS[kind, position], record) for kind, record in records if (kind, position) in VIEWS]
    for shown, record in sorted(found, key=lambda pair: pair[0].order):
        yield from shown.function(record, context)


def skipped_parts(result: WithAnalyses) -> Iterator[Paragraph]:
    for name, reason in result.skipped_analyses.items():
        title = KINDS[name].title if name in KINDS else name
        yield Paragraph(f"Left out, as {with_quoted_keys(reason)}.", "aside", f"{title}.")
    for name in result._unknown_records():
        yield Paragraph("It was computed, but only a later release can show it.", "aside", f"{name}.")
