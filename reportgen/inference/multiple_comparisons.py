"""Multiple comparisons: Holm's adjustment, and Friedman's test across datasets."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

PValue = TypeVar("PValue", bound=float | None)


class FriedmanResult(NamedTuple):
    """Rank 1 is best. Mean ranks further apart than Nemenyi's critical difference differ significantly."""

    mean_ranks: list[float]
    statistic: float
    p_value: float
    critical_difference: float


def holm(p_values: Sequence[PValue]) -> list[PValue]:
    """Adjusted p-values in the same order. None stays None and is no part of the family."""
    tested = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted, highest = list(p_values), 0.0
    for place, (p, index) in enumerate(tested):
        highest = max(highest, min(1.0, (len(tested) - place) * p))
        adjusted[index] = cast(PValue, highest)
    return adjusted


def friedman(merits: ArrayLike, confidence: float = 0.95) -> FriedmanResult:
    """`merits` has a row for each dataset and a column for each model. Larger is better; NaN is worst."""
    # Slow to import, and only a spec with several datasets needs it.
    from scipy import stats

    table = np.asarray(merits, dtype=np.float64)
    table = np.where(np.isnan(table), -np.inf, table)
    datasets, models = table.shape
    ranks = stats.rankdata(-table, axis=1)
    centred = ranks - (models + 1) / 2
    # Dividing by the ranks' own variation corrects for ties. SciPy's `friedmanchisquare` does the same, but
    # refuses two models and gives NaN when all tie.
    variation = float(np.square(centred).sum())
    statistic = (models - 1) * float(np.square(centred.sum(axis=0)).sum()) / variation if variation else 0.0
    quantile = float(stats.studentized_range.ppf(confidence, models, np.inf))
    margin = quantile * math.sqrt(models * (models + 1) / (12 * datasets))
    return FriedmanResult(
        ranks.mean(axis=0).tolist(), statistic, float(stats.chi2.sf(statistic, models - 1)), margin
    )
