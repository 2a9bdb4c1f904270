"""A table to a matrix of numbers, by rules that are learnt from the training rows alone."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

from reportgen.data.dataset import Dataset
from reportgen.models.assignment import Array
from reportgen.models.recipe import DENSE_CELLS, MOST_DENSE_LEVELS, is_wide
from reportgen.spec.model import PreprocessSpec

Matrix = Any
"""A dense array or a sparse matrix."""
Block = Callable[[pd.DataFrame], Matrix]
Form = Literal["any", "dense", "full_rank", "counts"]
"""What the estimator can take: sparse input too; dense only; no redundant column; no negative value."""

FEWEST_DENSE_LEVELS = 16
TEXT_COMPONENTS = 100
MOST_POLYNOMIAL_CELLS = 500_000_000

_CYCLES_IN_DAYS = (365.25, 7.0, 1.0)
_FEWEST_ROWS_FOR_CYCLES = 50


@dataclass(eq=False)
class Encoder:
    blocks: list[Block] = field(default_factory=list)
    """Those of the categorical columns come last."""
    indicators: int = 0
    """How many columns at the end are one-hot."""
    is_sparse: bool = False
    notes: list[str] = field(default_factory=list)

    def __call__(self, table: pd.DataFrame) -> Matrix:
        parts = [block(table) for block in self.blocks]
        if self.is_sparse:
            return sparse.hstack([sparse.csr_matrix(part) for part in parts], format="csr")
        return np.ascontiguousarray(
            np.hstack([part.toarray() if sparse.issparse(part) else part for part in parts])
        )


def fit_encoder(dataset: Dataset, table: pd.DataFrame, steps: PreprocessSpec, form: Form) -> Encoder:
    """`table` holds the training rows."""
    numbers, dates, texts, categories = (
        [name for name, kind in dataset.kinds.items() if kind == wanted]
        for wanted in ("numeric", "date", "text", "categorical")
    )
    must_be_dense = form in ("dense", "full_rank")
    encoder = Encoder()
    if numbers or dates:
        encoder.blocks.append(_numbers(table, numbers, dates, steps, form))
    for name in dates if form != "counts" else ():
        encoder.blocks.extend(_cycles(table, name))
    for name in texts:
        encoder.blocks.append(_words(table, name, must_be_dense, encoder.notes))
    share = DENSE_CELLS // max(len(table) * len(categories), 1)
    most = min(max(share, FEWEST_DENSE_LEVELS), MOST_DENSE_LEVELS) if must_be_dense else None
    for name in categories:
        levels = _levels(table, name, most, encoder.notes)[1 if form == "full_rank" else 0 :]
        encoder.blocks.append(_OneHot(name, levels))
        encoder.indicators += len(levels)
    encoder.is_sparse = not must_be_dense and (bool(texts) or is_wide(encoder.indicators, len(table)))
    return encoder


def _days(column: pd.Series[Any]) -> Array:
    moments = column.dt.tz_convert(None) if column.dt.tz else column
    return np.asarray((moments.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D"))


def _numbers(
    table: pd.DataFrame, numbers: list[str], dates: list[str], steps: PreprocessSpec, form: Form
) -> Block:
    def read(rows: pd.DataFrame) -> Array:
        values = (rows if len(numbers) == rows.shape[1] else rows[numbers]).to_numpy(dtype=np.float64)
        return np.column_stack([values, *(_days(rows[name]) for name in dates)]) if dates else values

    def expanded(values: Array) -> Array:
        gaps = np.isnan(values)
        if steps.impute != "none" and gaps.any():
            values = np.where(gaps, fills, values)
        return values if polynomial is None else polynomial.transform(values)

    known = read(table)
    fills = np.array([_fill(column, steps.impute) for column in known.T])
    polynomial = _polynomial(known.shape, steps.polynomial) if steps.polynomial > 1 else None
    if not steps.scale:
        return lambda rows: expanded(read(rows))
    scaler = (MinMaxScaler(clip=True) if form == "counts" else StandardScaler()).fit(expanded(known))
    return lambda rows: scaler.transform(expanded(read(rows)))


def _fill(column: Array, strategy: str) -> float:
    known = column[~np.isnan(column)]
    if not len(known) or strategy == "none":
        return 0.0
    if strategy == "most_frequent":
        values, counts = np.unique(known, return_counts=True)
        return float(values[counts.argmax()])
    return float(np.median(known) if strategy == "median" else known.mean())


def _polynomial(shape: tuple[int, ...], degree: int) -> PolynomialFeatures:
    rows, columns = shape
    terms = math.comb(columns + degree, degree) - 1
    if terms * rows > MOST_POLYNOMIAL_CELLS:
        raise ValueError(
            f"a polynomial of degree {degree} in {columns:,} columns has too many terms for {rows:,} rows; "
            "lower the degree or list fewer features"
        )
    return PolynomialFeatures(degree, include_bias=False).fit(np.zeros((1, columns)))


def _cycles(table: pd.DataFrame, name: str) -> list[Block]:
    """The time of year, week and day as points on a circle, for the cycles that the rows go round twice."""
    days = _days(table[name])
    days = days[~np.isnan(days)]
    if len(days) < _FEWEST_ROWS_FOR_CYCLES:
        return []
    periods = [
        period for period in _CYCLES_IN_DAYS if np.ptp(days) >= 2 * period and np.ptp(days % period) > 1e-6
    ]

    def block(rows: pd.DataFrame) -> Array:
        angles = 2 * np.pi * (_days(rows[name])[:, None] % periods) / periods
        return np.asarray(np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)])))

    return [block] if periods else []


def _words(table: pd.DataFrame, name: str, must_be_dense: bool, notes: list[str]) -> Block:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    def read(rows: pd.DataFrame) -> list[str]:
        return list(rows[name].fillna(""))

    vectorizer = TfidfVectorizer()
    if not any(map(vectorizer.build_analyzer(), read(table))):
        notes.append(f'The text column "{name}" has no word in the training rows, so it was not used.')
        return lambda rows: np.zeros((len(rows), 1))
    counts = vectorizer.fit_transform(read(table))
    if not must_be_dense or counts.shape[1] <= TEXT_COMPONENTS:
        return lambda rows: vectorizer.transform(read(rows))
    notes.append(f'This model needs dense input, so "{name}" is reduced to {TEXT_COMPONENTS} SVD components.')
    reducer = TruncatedSVD(TEXT_COMPONENTS, random_state=0).fit(counts)
    return lambda rows: reducer.transform(vectorizer.transform(read(rows)))


def _codes(rows: pd.DataFrame, name: str) -> Array:
    """A gap is a category of its own, with code 0."""
    return np.asarray(rows[name].array.codes, dtype=np.intp) + 1


def _levels(table: pd.DataFrame, name: str, most: int | None, notes: list[str]) -> Array:
    counts = np.bincount(_codes(table, name))
    levels = np.flatnonzero(counts)
    if most is None or len(levels) <= most:
        return levels
    notes.append(
        f'This model needs dense input, so only the commonest values of "{name}" have a column each.'
    )
    return np.sort(np.argsort(-counts, kind="stable")[:most])


@dataclass(frozen=True, eq=False)
class _OneHot:
    name: str
    levels: Array

    def __call__(self, rows: pd.DataFrame) -> Matrix:
        codes = _codes(rows, self.name)
        is_known = np.isin(codes, self.levels)
        columns = np.searchsorted(self.levels, codes[is_known])
        starts = np.concatenate([[0], np.cumsum(is_known)])
        return sparse.csr_matrix(
            (np.ones(len(columns)), columns, starts), shape=(len(rows), len(self.levels))
        )
