"""Pydantic's errors in the words of someone who writes YAML."""

from pydantic_core import ErrorDetails

from reportgen.spec.fields import Mistake
from reportgen.spec.scalars import shown

_MAPPING = ("a mapping", "write `key: value` lines below it, with a space after each colon")
_FLAG = ("true or false", None)
_WHOLE = ("a whole number", None)
_EXPECTED: dict[str, tuple[str, str | None]] = {
    "string_type": (
        "a single piece of text",
        "if it is text that holds brackets or a colon, put it in quotes",
    ),
    "dict_type": _MAPPING,
    "model_type": _MAPPING,
    "bool_type": _FLAG,
    "bool_parsing": _FLAG,
    "int_from_float": _WHOLE,
    "int_parsing_size": ("a smaller number", None),
    "finite_number": ("a finite number", None),
    "greater_than": ("greater than {gt:g}", None),
    "greater_than_equal": ("at least {ge:g}", None),
    "less_than": ("less than {lt:g}", "write a share as a fraction, such as 0.95 for 95%"),
}


def explain(error: ErrorDetails) -> tuple[str, str | None]:
    """The message and the hint."""
    context = error.get("ctx", {})
    if isinstance(mistake := context.get("error"), Mistake):
        return str(mistake), mistake.hint
    if error["type"] == "missing":
        return f'the key "{error["loc"][-1]}" is missing', "add it"
    if error["type"].endswith("too_short"):
        return "must not be empty", "fill it in, or remove the key"
    expected, hint = _EXPECTED.get(error["type"], _EXPECTED["string_type"])
    return f"must be {expected.format(**context)}, not {shown(error['input'])}", hint
