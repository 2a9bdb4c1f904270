"""Classification, of two classes or of many."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.tasks.base import Response, Task


class Classification(Task):
    family = "classification"
    has_classes = True
    prior_response = "probabilities"

    def strata(self, truth: NDArray[Any]) -> NDArray[Any]:
        return truth.astype(np.intp, copy=False)

    def decode(self, predicted: NDArray[Any], labels: Sequence[str]) -> NDArray[Any]:
        return np.asarray(np.array(labels, dtype=object)[predicted])

    def totals(self, truth: NDArray[Any], weights: NDArray[Any], labels: Sequence[str]) -> NDArray[Any]:
        return np.append(np.bincount(truth, weights, minlength=len(labels)), weights.sum())


class Binary(Classification):
    name = "binary"
    title = "Binary classification"
    default_metrics = ("roc_auc", "average_precision", "accuracy", "precision", "recall", "f1")
    has_threshold = True

    def prior(self, totals: NDArray[Any], rows: int, positive: int | None) -> NDArray[Any]:
        return np.full(rows, _shares(totals)[positive])

    def default_threshold(self, response: Response) -> float | None:
        return {"probabilities": 0.5, "decisions": 0.0}.get(response)

    def score_columns(self, labels: Sequence[str]) -> list[str]:
        return ["score"]


class Multiclass(Classification):
    name = "multiclass"
    title = "Multiclass classification"
    default_metrics = ("f1_macro", "accuracy", "f1_weighted")
    scores_each_class = True

    def prior(self, totals: NDArray[Any], rows: int, positive: int | None) -> NDArray[Any]:
        return np.broadcast_to(_shares(totals), (rows, len(totals) - 1))

    def score_columns(self, labels: Sequence[str]) -> list[str]:
        return [f"score:{label}" for label in labels]


def _shares(totals: NDArray[Any]) -> NDArray[Any]:
    return np.asarray((totals[:-1] / (totals[-1] or 1)).clip(0, 1))
