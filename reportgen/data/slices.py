"""Divide the rows into named slices by a column's categories, quartiles or periods."""

from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reportgen.data.cells.categories import Categories, read_categories
from reportgen.data.cells.text import canonical_number
from reportgen.data.context import LoadContext
from reportgen.data.dataset import CodedColumn
from reportgen.data.kinds import read_typed
from reportgen.data.table import RawColumn
from reportgen.results import ColumnKind

MOST_NUMBER_SLICES = 12
MOST_SLICES = 30
BINS = 4
MISSING, OTHER = "(missing)", "(other)"


def read_slices(context: LoadContext, column: RawColumn, kind: ColumnKind | None) -> CodedColumn:
    typed = read_typed(column, kind)
    context.remark(column.name, typed.remarks)
    if typed.kind == "numeric":
        coded = _number_slices(typed.values.to_numpy())
    elif typed.kind == "date":
        coded = _date_slices(typed.values.to_numpy())
    else:
        coded = read_categories(column)
    if len(coded.names) > MOST_SLICES:
        largest = {coded.names[at] for at in np.argsort(-coded.counts, kind="stable")[: MOST_SLICES - 1]}
        context.remark(column.name, [f"its {len(coded.names) - len(largest):,} rarest values form one slice"])
        names = dict.fromkeys([*(name for name in coded.names if name in largest), OTHER])
        coded = coded.renamed(lambda name: name if name in largest else OTHER).ordered(list(names))
    if not coded.missing.any():
        return CodedColumn(column.name, coded.codes, coded.names)
    names = dict.fromkeys([*coded.names, MISSING])
    return CodedColumn(
        column.name, np.where(coded.missing, list(names).index(MISSING), coded.codes), tuple(names)
    )


def _number_slices(values: NDArray[np.float64]) -> Categories:
    codes, different = pd.factorize(values, sort=True)
    if len(different) <= MOST_NUMBER_SLICES:
        return Categories(codes, tuple(map(_number_text, different)))
    edges = _edges(values[codes >= 0], different)
    texts = [_number_text(edge) for edge in edges]
    between = [f"{low} to under {high}" for low, high in pairwise(texts)]
    names = (f"under {texts[0]}", *between, f"{texts[-1]} or more")
    codes = np.where(codes < 0, -1, np.searchsorted(edges, values, side="right"))
    return Categories(codes, names).take(np.ones(len(codes), bool))


def _edges(values: NDArray[np.float64], different: NDArray[np.float64]) -> NDArray[np.float64]:
    """Quartiles, rounded as far as they can be without moving many rows to another slice."""
    quartiles = np.quantile(values, np.arange(1, BINS) / BINS, method="higher")
    edges = []
    for quartile in np.maximum(quartiles, different[1]):
        below = np.count_nonzero(values < quartile)
        for digits in range(17):
            edge = float(f"{quartile:.{digits}e}")
            if edge > different[0] and abs(np.count_nonzero(values < edge) - below) <= 0.03 * len(values):
                break
        edges.append(edge)
    return np.unique(edges)


def _number_text(value: float) -> str:
    return canonical_number(repr(float(value))) if abs(value) < 1e15 else repr(float(value))


def _date_slices(values: NDArray[np.datetime64]) -> Categories:
    """By day, month or year: the finest that gives few slices."""
    for unit in "DMY":
        periods = values.astype(f"datetime64[{unit}]")
        different = np.unique(periods[~np.isnat(periods)])
        if len(different) <= MOST_NUMBER_SLICES:
            break
    return Categories(
        np.where(np.isnat(periods), -1, np.searchsorted(different, periods)), tuple(map(str, different))
    )
