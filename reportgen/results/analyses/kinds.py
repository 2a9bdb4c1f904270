"""The kinds of record that the analyses store."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

Level = Literal["model", "dataset"]


@dataclass(frozen=True)
class RecordKind:
    """All that results.json, `to_frame`, `diff` and the report know about an analysis."""

    name: str
    """Its key in results.json, its table's name in `to_frame`, and the name of the function."""
    record: Any
    """The type of what is stored: a `Record`, or a list or dict of them."""
    title: str
    level: Level = "model"
    table: Callable[[Any], Iterable[Mapping[str, Any]]] | None = None
    """The record as rows, for `to_frame`."""
    summary: Callable[[Any], Mapping[str, Any]] | None = None
    """The record's few values whose changes `diff` shows, by name."""


KINDS: dict[str, RecordKind] = {}


def stored(name: str, record: Any, **fields: Any) -> None:
    """Register what an analysis stores. `fields` are those of `RecordKind`."""
    KINDS[name] = RecordKind(name, record, **fields)
