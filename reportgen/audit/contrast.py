"""How a column differs between training and test rows."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, kolmogorov

from reportgen.audit.case import Case
from reportgen.audit.columns import Column, affordable_rows, feature, target
from reportgen.audit.wording import number, percent
from reportgen.metrics.arrays import Array
from reportgen.splits.split import Fold, Rows

MOST_FOLDS = 5
_MOST_LEVELS = 30
_FEWEST_EXPECTED = 5


@dataclass(frozen=True)
class Contrast:
    column: str
    distance: float
    """From 0 for the same distribution to 1 for no overlap."""
    p_value: float
    detail: str


@dataclass(frozen=True, eq=False)
class Sides:
    """Samples of a fold's training rows and test rows, end to end."""

    rows: Rows
    is_test: Array
    sizes: tuple[int, int]
    """How many independent units each side holds."""

    @property
    def effective_size(self) -> float:
        return math.prod(self.sizes) / sum(self.sizes)


def contrasts(case: Case, names: list[str] | None) -> list[Contrast]:
    """Of these features or else of the target, in its most telling fold, with Bonferroni's adjustment."""
    folds = case.some_folds(MOST_FOLDS)
    tries = len(folds) * (len(case.features) + 1)
    found: dict[str, Contrast] = {}
    for fold in folds:
        sides = _sides(case, fold)
        if names is None:
            columns = [target(case.dataset, sides.rows)]
        else:
            columns = [feature(case.dataset, name, sides.rows) for name in names]
        for column in columns:
            distance, p_value, detail = _compared(column, sides, () if names else case.dataset.labels)
            if len(case.split.folds) > 1:
                detail += f" of fold {fold.number + 1}"
            contrast = Contrast(column.name, distance, min(p_value * tries, 1), detail)
            found[column.name] = min(found.get(column.name, contrast), contrast, key=_by_weight)
    return sorted(found.values(), key=lambda contrast: -contrast.distance)


def _by_weight(contrast: Contrast) -> tuple[float, float]:
    return contrast.p_value, -contrast.distance


def _sides(case: Case, fold: Fold) -> Sides:
    most, groups = affordable_rows(len(case.features)), case.dataset.groups
    train, test = case.some_rows(fold.train, most), case.some_rows(fold.test, most)
    trained, tested = (
        len(rows if groups is None else np.unique(groups.codes[rows])) for rows in (train, test)
    )
    rows = np.concatenate([train, test])
    return Sides(rows, np.arange(len(rows)) >= len(train), (trained, tested))


def _compared(column: Column, sides: Sides, labels: tuple[str, ...]) -> tuple[float, float, str]:
    """A distance, a p-value and the evidence in words."""
    table = np.array(
        [
            np.bincount(column.levels[side], minlength=column.level_count)
            for side in (~sides.is_test, sides.is_test)
        ]
    )
    shares = table / table.sum(axis=1, keepdims=True)
    distance, p_value = (_of_numbers if column.is_ordered else _of_categories)(shares, sides)
    moved = int(((shares[1] - shares[0]) ** 2 / shares.sum(axis=0)).argmax())
    train, test = (percent(share) for share in shares[:, moved])
    gaps = shares[:, -1] * column.is_missing.any()
    if abs(gaps[1] - gaps[0]) >= distance / 2 > 0 or gaps.max() == 1:
        detail = (
            f"it is missing in {percent(gaps[0])} of the training rows and {percent(gaps[1])} of "
            "the test rows"
        )
    elif column.is_date:
        detail = (
            f"the dates' distributions lie {distance:.2f} apart, on a scale to 1, in training and test rows"
        )
    elif column.is_ordered:
        train, test = (_spread(column.values[side]) for side in (~sides.is_test, sides.is_test))
        detail = f"its mean is {train} in the training rows and {test} in the test rows"
    elif labels:
        label = labels[int(column.values[column.levels == moved][0])]
        detail = f'class "{label}" is {train} of the training rows and {test} of the test rows'
    else:
        detail = f"one of its values fills {train} of the training rows and {test} of the test rows"
    return distance, p_value, detail


def _spread(values: Array) -> str:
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
