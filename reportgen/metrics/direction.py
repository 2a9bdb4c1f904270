"""Which values of a metric are better."""

from typing import Literal

Better = Literal["higher", "lower", "zero", "one", "neither"]

TARGETS: dict[str, float] = {"zero": 0.0, "one": 1.0}
"""The best value, for the directions that have it inside the range."""


def merit(value: float, better: str) -> float:
    """The value on a scale where higher is always better. Without a direction, all values tie."""
    if better in TARGETS:
        return -abs(value - TARGETS[better])
    return {"higher": value, "lower": -value, "neither": 0.0}[better]
