"""How a column differs between training and test rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, kolmogorov

from reportgen.audit.case import Case
from reportgen.audit.columns import Column, affordable_rows, column_of
from reportgen.audit.wording import number, percent
from reportgen.metrics.arrays import Array
from reportgen.splits.split import Fold, Rows

MOST_FOLDS = 5
_MOST_LEVELS = 30
_LONGEST_VALUE = 30
_FEWEST_EXPECTED = 5


@dataclass(frozen=True, eq=False)
class Sides:
    """Samples of a fold's training rows and test rows, end to end."""

    rows: Rows
    is_test: Array
    sizes: tuple[int, int]
    """How many independent units each side holds."""
    where: str
    """Words for the fold, where there are several."""

    @property
    def effective_size(self) -> float:
        return math.prod(self.sizes) / sum(self.sizes)

    def of(self, values: Array) -> tuple[Array, Array]:
        return values[~self.is_test], values[self.is_test]

    def shares(self, column: Column) -> Array:
        """Of each of the column's values, with a row for each side."""
        return np.array(
            [np.bincount(side, minlength=column.level_count) / len(side) for side in self.of(column.levels)]
        )


@dataclass(frozen=True, eq=False)
class Contrast:
    column: Column
    sides: Sides
    distance: float
    """From 0 for the same distribution to 1 for no overlap."""
    p_value: float

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def detail(self) -> str:
        """The evidence, as a clause."""
        subject, train, test = self._figures()
        return f"{subject} {train} in the training rows and {test} in the test rows{self.sides.where}"

    def _figures(self) -> tuple[str, ...]:
        column, sides = self.column, self.sides
        gaps = [side.mean() for side in sides.of(column.is_missing)]
        if abs(gaps[1] - gaps[0]) >= self.distance / 2 or max(gaps) == 1:
            return "the share of missing values is", *map(percent, gaps)
        if column.is_date:
            days = (np.datetime64(round(np.nanmedian(side)), "D") for side in sides.of(column.values))
            return "its median is", *map(str, days)
        if column.is_ordered:
            return "its mean is", *map(_mean_and_spread, sides.of(column.values))
        shares = sides.shares(column)
        moved = int(((shares[1] - shares[0]) ** 2 / shares.sum(axis=0)).argmax())
        code = column.values[column.levels == moved][0]
        text = "" if np.isnan(code) else column.texts[int(code)]
        # A long value may be someone's message, and a report holds no data row.
        value = f'"{text}"' if 0 < len(text) <= _LONGEST_VALUE else "one value"
        return f"the share of {value} is", *map(percent, shares[:, moved])


def contrasts(case: Case, names: Sequence[str | None]) -> list[Contrast]:
    """Of each named column in its most telling fold, the largest first, with Bonferroni's adjustment."""
    folds = case.some_folds(MOST_FOLDS) if names else []
    tries = len(folds) * (len(case.features) + 1)
    found: dict[str | None, Contrast] = {}
    for fold in folds:
        sides = _sides(case, fold)
        for name in names:
            column = column_of(case.dataset, name, sides.rows)
            distance, p_value = (_of_numbers if column.is_ordered else _of_categories)(
                sides.shares(column), sides
            )
            contrast = Contrast(column, sides, distance, min(p_value * tries, 1))
            found[name] = min(
                found.get(name, contrast), contrast, key=lambda each: (each.p_value, -each.distance)
            )
    return sorted(found.values(), key=lambda contrast: -contrast.distance)


def _sides(case: Case, fold: Fold) -> Sides:
    most, groups = affordable_rows(len(case.features)), case.dataset.groups
    train, test = case.some_rows(fold.train, most), case.some_rows(fold.test, most)
    trained, tested = (
        len(rows if groups is None else np.unique(groups.codes[rows])) for rows in (train, test)
    )
    rows = np.concatenate([train, test])
    where = f" of fold {fold.number + 1}" if len(case.split.folds) > case.split.repeats else ""
    return Sides(rows, np.arange(len(rows)) >= len(train), (trained, tested), where)


def _mean_and_spread(values: Array) -> str:
    return f"{number(float(np.nanmean(values)))} (SD {number(float(np.nanstd(values)))})"


def _of_numbers(shares: Array, sides: Sides) -> tuple[float, float]:
    """Kolmogorov–Smirnov sees any change, and the rank-sum test sees a plain shift sooner."""
    distance = float(np.abs(np.cumsum(shares[1] - shares[0])).max())
    pooled = np.average(shares, axis=0, weights=sides.sizes)
    ranks = np.cumsum(pooled) - pooled / 2 - 0.5
    variance = (pooled * ranks**2).sum() / sides.effective_size
    z = abs(((shares[1] - shares[0]) * ranks).sum()) / math.sqrt(variance) if variance > 0 else 0
    p_values = kolmogorov(distance * math.sqrt(sides.effective_size)), math.erfc(z / math.sqrt(2))
    return distance, 2 * float(min(p_values))


def _of_categories(shares: Array, sides: Sides) -> tuple[float, float]:
    """Total variation and Pearson's chi-square, with the rare values taken as one."""
    pooled = np.average(shares, axis=0, weights=sides.sizes)
    is_common = np.zeros(len(pooled), dtype=bool)
    is_common[np.argsort(-pooled, kind="stable")[:_MOST_LEVELS]] = True
    is_common &= pooled * min(sides.sizes) >= _FEWEST_EXPECTED
    cells = np.where(is_common, np.cumsum(is_common), 0)
    change, expected = np.bincount(cells, shares[1] - shares[0]), np.bincount(cells, pooled)
    # A cell that is still rare is given more variance than it has, which keeps the test from crying wolf.
    variances = np.maximum(expected, _FEWEST_EXPECTED / min(sides.sizes)) / sides.effective_size
    freedom = max(np.count_nonzero(expected) - 1, 1)
    distance = np.abs(shares[1] - shares[0] if len(pooled) <= _MOST_LEVELS else change).sum() / 2
    return float(distance), float(chdtrc(freedom, (change**2 / variances).sum()))
