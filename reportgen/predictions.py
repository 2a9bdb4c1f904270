"""What the runner hands to the evaluation: answers keyed by row, and how the search went."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.results import Importance, LearningPoint, LossCurve, Params, Search, Trial

BASELINE = "baseline"


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's answers for some rows of a dataset."""

    rows: NDArray[np.intp]
    predicted: NDArray[Any] | None
    """Class codes or values; None for scores that have no threshold."""
    scores: NDArray[np.floating[Any]] | None = None
    """The positive class's score for each row, or with many classes a column for each label."""
    probabilities: bool = False

    @staticmethod
    def joined(outputs: list[Predictions]) -> Predictions:
        """The outputs end to end. What one of them lacks, the whole lacks."""
        if len(outputs) == 1:
            return outputs[0]
        predicted = [output.predicted for output in outputs if output.predicted is not None]
        scores = [output.scores for output in outputs if output.scores is not None]
        return Predictions(
            rows=np.concatenate([output.rows for output in outputs]),
            predicted=np.concatenate(predicted) if len(predicted) == len(outputs) else None,
            scores=np.concatenate(scores) if len(scores) == len(outputs) else None,
            probabilities=all(output.probabilities for output in outputs),
        )


@dataclass(frozen=True, eq=False)
class FoldPredictions:
    """The answers of the model that was chosen and fitted for one fold."""

    test: Predictions
    train: Predictions | None = None
    """On the fold's training rows, or a seeded sample of them; None for ready predictions."""
    validation: Predictions | None = None
    """On the validation rows or across the inner folds, from fits that had not seen those rows."""
    threshold: float | None = None
    other_seeds: tuple[Predictions, ...] = ()
    """The test rows again, from a refit under each further seed."""


@dataclass(frozen=True, eq=False)
class ModelPredictions:
    """All that the runner learnt of one model on one dataset. `folds` follows the split's folds."""

    name: str
    estimator: str
    """What was run, in words or as a class name."""
    folds: tuple[FoldPredictions, ...]
    params: Params
    """The chosen grid values."""
    fixed_params: Params
    steps: tuple[str, ...] = ()
    """Preprocessing, balancing and calibration, each in a few words."""
    is_ready: bool = False
    threshold_rule: str | None = None
    """How the threshold came about, such as "maximizes f1 on the validation rows"."""
    threshold_saw_test: bool = False
    trials: tuple[Trial, ...] = ()
    search: Search | None = None
    loss: LossCurve | None = None
    importance: tuple[Importance, ...] = ()
    learning_curve: tuple[LearningPoint, ...] = ()
    warnings: tuple[str, ...] = ()
    """The estimator's warnings as "Category: message", each once."""
    converged: bool = True
    """False when a fit that met the test rows stopped at its iteration limit."""
    notes: tuple[str, ...] = ()
