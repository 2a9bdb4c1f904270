"""Regression: the target is a number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.tasks.base import Task

STRATA = 10


class Regression(Task):
    name = "regression"
    title = "Regression"
    family = "regression"
    default_metrics = ("rmse", "mae", "r2")
    prior_response = "values"

    def strata(self, truth: NDArray[Any]) -> NDArray[Any]:
        return np.searchsorted(np.quantile(truth, np.arange(1, STRATA) / STRATA), truth)

    def decode(self, predicted: NDArray[Any], labels: Sequence[str]) -> NDArray[Any]:
        return predicted

    def totals(self, truth: NDArray[Any], weights: NDArray[Any], labels: Sequence[str]) -> NDArray[Any]:
        return np.array([(truth * weights).sum(), weights.sum()])

    def prior(self, totals: NDArray[Any], rows: int, positive: int | None) -> NDArray[Any]:
        return np.full(rows, totals[0] / (totals[-1] or 1))
