"""The precision at which each part's numbers were saved, so that a row is known again in another file."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.audit.columns import EncodedColumn
from reportgen.metrics.arrays import Array
from reportgen.splits.split import Fold

_SAMPLE = 200
_MOST_DIGITS = 12
_SINGLE_DIGITS = 7
_TOLERANCE = 1e-14


class _Precision(NamedTuple):
    """The significant digits and the decimals that some numbers need; infinite for all that there are."""

    digits: float
    decimals: float
    is_single: bool = False


def at_common_precision(column: EncodedColumn, fold: Fold) -> EncodedColumn:
    """The column as the part that holds it most coarsely would have saved it. Whole numbers stay."""
    if not column.is_ordered or column.is_date:
        return column
    parts = (column.values[rows] for rows in (fold.train, fold.validation, fold.test))
    numbers = (values[np.isfinite(values) & (values != 0)] for values in parts)
    with np.errstate(all="ignore"):
        found = {_precision_of(each[:: len(each) // _SAMPLE + 1]) for each in numbers if len(each)}
        if len(found) < 2 or not any(each.decimals for each in found):
            return column
        coarsest = min(found)
        if coarsest.is_single:
            return replace(column, values=column.values.astype(np.float32).astype(np.float64))
        decimals = np.minimum(coarsest.decimals, _decimals_for(column.values, coarsest.digits))
        return replace(column, values=_rounded(column.values, decimals))


def _precision_of(values: Array) -> _Precision:
    def fewest(rounded: Array) -> float:
        keeps_all = (np.abs(rounded - values) <= _TOLERANCE * np.abs(values)).all(axis=1)
        return float(keeps_all.argmax()) if keeps_all.any() else np.inf

    counts = np.arange(_MOST_DIGITS + 1.0)[:, None]
    digits = fewest(_rounded(values, _decimals_for(values, counts)))
    single = values.astype(np.float32)
    # A text file has the shortest digits that give the number back.
    if digits > _SINGLE_DIGITS and ((single == values) | (single.astype(str).astype(float) == values)).all():
        return _Precision(_SINGLE_DIGITS + 1, np.inf, is_single=True)
    return _Precision(digits, fewest(_rounded(values, counts)))


def _decimals_for(values: Array, digits: float | Array) -> Array:
    return np.asarray(digits - 1 - np.floor(np.log10(np.abs(values))))


def _rounded(values: Array, decimals: float | Array) -> Array:
    rounded = np.rint(values * 10.0**decimals) / 10.0**decimals
    return np.where(np.isfinite(rounded), rounded, values)
