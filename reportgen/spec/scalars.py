"""What unquoted text means in YAML 1.2. PyYAML follows 1.1, where `no` is false and `010` is 8."""

import math
import re
from collections.abc import Callable
from typing import Any


class PlainScalar(str):
    """An unquoted scalar. The type of its key decides whether it is text, a number, a boolean or null."""


# The core schema of YAML 1.2.2, section 10.3.2. Digits are limited because int() rejects very long text.
CORE_SCHEMA: tuple[tuple[str, re.Pattern[str], Callable[[str], Any]], ...] = (
    ("null", re.compile(r"(null|Null|NULL|~|)\Z"), lambda _: None),
    ("bool", re.compile(r"(true|True|TRUE|false|False|FALSE)\Z"), lambda text: text[0] in "tT"),
    ("int", re.compile(r"[-+]?[0-9]{1,300}\Z"), int),
    ("int", re.compile(r"(0o[0-7]{1,200}|0x[0-9a-fA-F]{1,200})\Z"), lambda text: int(text, 0)),
    ("float", re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?\Z"), float),
    ("float", re.compile(r"[-+]?\.(inf|Inf|INF)\Z"), lambda text: float(text.replace(".", ""))),
    ("float", re.compile(r"\.(nan|NaN|NAN)\Z"), lambda _: math.nan),
)


def resolve(data: Any, nothing: tuple[str, ...] = ()) -> Any:
    """The data with its unquoted text read as numbers, booleans and nulls. `nothing` lists more nulls."""
    if isinstance(data, dict):
        return {resolve(key): resolve(value, nothing) for key, value in data.items()}
    if isinstance(data, list):
        return [resolve(item, nothing) for item in data]
    if not isinstance(data, PlainScalar):
        return data
    text = str(data)
    if text in nothing:
        return None
    return next((read(text) for _, pattern, read in CORE_SCHEMA if pattern.match(text)), text)


def is_null(data: Any) -> bool:
    return data is None or (isinstance(data, PlainScalar) and resolve(data) is None)


def describe_value(data: Any) -> str:
    """A short description of a value for an error message."""
    if isinstance(data, dict | list):
        return "a mapping" if isinstance(data, dict) else "a list"
    if is_null(data):
        return "nothing"
    text = str(data)
    return f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"'
