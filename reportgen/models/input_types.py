"""The first step of an exported model: from a table as pandas gives it, to the one that it was fitted on.

Like the preprocessing, it is made of library calls alone. What it cannot convert for certain, it raises on.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter, itemgetter, methodcaller
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from reportgen.data.cells.text import MISSING_WORDS, canonical_number, is_plain_number
from reportgen.data.plain import as_pandas_reads
from reportgen.models.preprocessing import method

_STRIP = (attrgetter("str"), methodcaller("strip"))
_AS_TEXT = (methodcaller("astype", "object"), methodcaller("fillna", ""))


def input_reader(
    features: pd.DataFrame,
    kinds: Mapping[str, str],
    markers: Mapping[str, Sequence[str]],
    date_format: str | None,
    keeps_categories: bool,
) -> Pipeline:
    """`markers` are each column's further markers of a gap. `keeps_categories` is for `preprocess: none`."""
    numbers = {str(name): markers.get(str(name), ()) for name in features if kinds[str(name)] == "numeric"}
    no_number = {name: _any_of(["", *MISSING_WORDS, *gaps]) for name, gaps in numbers.items()}
    marked = {name: list(map(float, filter(is_plain_number, gaps))) for name, gaps in numbers.items()}
    readers = {}
    for name in map(str, features):
        calls: list[Any] = []
        if kinds[name] == "categorical":
            calls = _category_calls(features[name], markers.get(name, ()), keeps_categories)
        elif kinds[name] == "text":
            calls = [
                *_AS_TEXT,
                *_STRIP,
                _words_as_gaps(["", *markers.get(name, ())]),
                methodcaller("astype", "str"),
            ]
        elif kinds[name] == "date":
            parse = FunctionTransformer(
                pd.to_datetime, kw_args={"utc": True, "format": date_format or "ISO8601"}
            )
            calls = [_as_gaps(markers.get(name, ())), methodcaller("astype", "object")]
            calls += [_words_as_gaps(["", *MISSING_WORDS, *markers.get(name, ())]), parse]
            calls += [attrgetter("dt"), methodcaller("tz_localize", None)]
        if calls:
            readers[name] = _chain(itemgetter(name), *calls).transform
    return _chain(
        itemgetter(list(features.columns)),
        method("assign", **readers),
        method("replace", to_replace=no_number, value=np.nan, regex=True),
        methodcaller("astype", dict.fromkeys(numbers, "float64")),
        methodcaller("replace", {name: gaps for name, gaps in marked.items() if gaps}, np.nan),
    ).fit(features.head(1))


def ambiguous_gaps(column: pd.Series[Any]) -> list[str]:
    """The words that `read_csv` turns into gaps, if the model cannot tell which one a gap stands for."""
    if not isinstance(column.dtype, pd.CategoricalDtype):  # among texts, a gap is always the empty one
        return [word for word in _read_as_gaps(column.astype("category")) if word]
    words = _read_as_gaps(column)
    return words if len(words) + column.hasnans > 1 else []


def _read_as_gaps(column: pd.Series[Any]) -> list[str]:
    levels = list(column.cat.categories)
    return [level for level, read in zip(levels, as_pandas_reads(levels), strict=True) if pd.isna(read)]


def _category_calls(column: pd.Series[Any], markers: Sequence[str], keeps_categories: bool) -> list[Any]:
    levels = list(column.cat.categories)
    spellings: dict[str, Any] = {"": np.nan}
    if set(levels) <= {"true", "false"} or set(levels) <= {"0", "1"}:
        for words in (("true", "1", "True", "TRUE"), ("false", "0", "False", "FALSE")):
            spellings |= dict.fromkeys(words, words[0] if {"true", "false"} & set(levels) else words[1])
    if is_coded := any(is_plain_number(level) or level.lower() in ("true", "false") for level in levels):
        padded = {str(int(level)): level for level in levels if level.isdecimal() and level.startswith("0")}
        spellings |= {short: level for short, level in padded.items() if short not in levels}
    if all(map(is_plain_number, levels)):
        spellings |= dict.fromkeys(sorted(MISSING_WORDS), np.nan)
    if (gaps := _read_as_gaps(column)) and not ambiguous_gaps(column):
        spellings[""] = gaps[0]
    # The `str` accessor raises on numbers, which is right for a column of words.
    calls = [*_AS_TEXT, *[methodcaller("astype", "str")] * is_coded, *_STRIP]
    if is_coded and not any(level.endswith(".0") for level in levels):
        calls.append(
            method("replace", to_replace=r"^(-?\d+)\.0$", value=r"\1", regex=True)
        )  # codes beside gaps are floats
    if markers:
        whole = (each for each in map(canonical_number, markers) if each.removeprefix("-").isdecimal())
        calls.append(_words_as_gaps([*markers, *(each + end for each in whole for end in ("", ".0"))]))
    calls.append(methodcaller("replace", spellings))
    if keeps_categories:
        calls += [methodcaller("astype", "str"), methodcaller("astype", "category"), attrgetter("cat")]
        calls.append(methodcaller("set_categories", levels))
    return calls


def _as_gaps(markers: Sequence[Any]) -> Any:
    return methodcaller("replace", list(markers), np.nan)


def _words_as_gaps(words: Iterable[str]) -> Any:
    return method("replace", to_replace=_any_of(words), value=np.nan, regex=True)


def _any_of(words: Iterable[str]) -> str:
    """A pattern for a cell that holds one of these words, in any case and with any padding."""
    return rf"(?i)^\s*(?:{'|'.join(map(re.escape, sorted(set(words))))})\s*$"


def _chain(*calls: Any) -> Pipeline:
    steps = (call if hasattr(call, "transform") else FunctionTransformer(call) for call in calls)
    return make_pipeline(*steps)
