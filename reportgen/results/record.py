"""The base of everything that is stored in results.json."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

ColumnKind = Literal["numeric", "categorical", "text", "date"]
Params = dict[str, JsonValue]


def merit(value: float, better: str) -> float:
    """A stored value on a scale where larger is better."""
    return {"higher": value, "lower": -value, "zero": -abs(value)}[better]


class Record(BaseModel):
    """A field is left out of the file while it has its default, so a default is part of the format."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
