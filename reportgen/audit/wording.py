"""Numbers and names as a finding's sentences give them."""

from collections.abc import Sequence

from reportgen.errors import listing
from reportgen.text.english import plural

MAX_NAMED = 5


def percent(share: float) -> str:
    """Never 0% or 100% for a share that is neither."""
    if 0 < share < 0.0005:
        return "under 0.1%"
    if 0.9995 <= share < 1:
        return "over 99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def number(value: float) -> str:
    size = abs(value)
    if 1e3 <= size < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:.3f}" if size == 0 or 1e-3 <= size < 10 else f"{value:.4g}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def named(noun: str, names: Sequence[str]) -> str:
    """Such as: class "a"; or: classes "a", "b" and 9 more."""
    return f"{noun if len(names) == 1 else plural(noun)} {listing(names, MAX_NAMED)}"


def shortened(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[:most] + "…"
