"""Many comparisons at once: Holm's adjustment, and Friedman's test across datasets."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

PValue = TypeVar("PValue", bound=float | None)


class FriedmanResult(NamedTuple):
    """Rank 1 is best. Two mean ranks differ when they lie further apart than the critical difference."""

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
    """From a table of datasets (down) by models (across) where larger is better, and NaN is worst."""
    table = np.asarray(merits, dtype=np.float64)
    table = np.where(np.isnan(table), -np.inf, table)
    datasets, models = table.shape
    own, others = table[:, :, None], table[:, None, :]
    ranks = (others > own).sum(axis=2) + ((others == own).sum(axis=2) + 1) / 2
    centred = ranks - (models + 1) / 2
    # Dividing by the ranks' own variation is the usual correction for ties.
    variation = float(np.square(centred).sum())
    statistic = (models - 1) * float(np.square(centred.sum(axis=0)).sum()) / variation if variation else 0.0
    margin = _range_quantile(models, confidence) * math.sqrt(models * (models + 1) / (12 * datasets))
    return FriedmanResult(
        ranks.mean(axis=0).tolist(), statistic, float(special.chdtrc(models - 1, statistic)), margin
    )


def _range_quantile(count: int, confidence: float) -> float:
    """Of the range of so many standard normal values, on which Nemenyi's critical difference rests."""
    lowest = np.linspace(-9, 9, 721)
    density = np.exp(-(lowest**2) / 2) / math.sqrt(2 * math.pi)
    low, high = 0.0, 20.0
    for _ in range(50):
        width = (low + high) / 2
        others_within = (special.ndtr(lowest + width) - special.ndtr(lowest)) ** (count - 1)
        if count * np.trapezoid(density * others_within, lowest) < confidence:
            low = width
        else:
            high = width
    return high
