"""Calibrates the scores of a model that was trained elsewhere. scikit-learn is imported late."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from reportgen.data.dataset import Dataset
from reportgen.metrics.arrays import Array
from reportgen.predictions import Predictions

_EPSILON = float(np.finfo(np.float64).eps)
_TINY = float(np.finfo(np.float64).tiny)


def fit_calibrator(method: str, dataset: Dataset, held_out: Predictions) -> Any:
    """A fitted CalibratedClassifierCV, made of scikit-learn's own parts, whose input is a model's scores.

    It takes a column for each of the dataset's labels, and `predict_proba` gives the same. With two classes
    it takes the positive class's score as one column, and its class 1 is the positive one.
    """
    from reportgen.models.assembly import calibrated

    sample = dataset.sample(held_out)
    scores = _columns(sample.require_scores())
    # Isotonic regression uses only the order of the scores. The other methods are linear in the logit.
    steps = _to_logits(method, scores) if held_out.probabilities and method != "isotonic" else []
    classifier = _classifier(steps, scores.shape[1])
    places = sample.is_positive.astype(np.intp) if dataset.task.has_threshold else sample.truth
    return calibrated(classifier, method, classifier.decision_function(scores), places, sample.row_weights)


def apply_calibrator(calibrator: Any, given: Predictions) -> Predictions:
    """The calibrated probabilities, without labels."""
    assert given.scores is not None
    chances = calibrator.predict_proba(_columns(given.scores))
    scores = chances[:, 1] if given.scores.ndim == 1 else chances
    return replace(given, predicted=None, scores=scores, probabilities=True, decisions=False)


def temperature_of(calibrator: Any) -> float:
    """What a calibrator of the method `temperature` divides the logits by."""
    beta = float(calibrator.calibrated_classifiers_[0].calibrators[0].beta_)
    # scikit-learn turns one score d into the logits (-d, d), which lie 2d apart.
    return 1 / (2 * beta if len(calibrator.classes_) == 2 else beta)


def _columns(scores: Array) -> Array:
    return scores.astype(np.float64).reshape(len(scores), -1)


def _to_logits(method: str, chances: Array) -> list[Any]:
    """A probability of 0 or 1 has no logit, so it moves halfway to the nearest other one."""
    from sklearn.preprocessing import FunctionTransformer

    inner = chances[(chances > 0) & (chances < 1)]
    low = inner.min(initial=0.5) / 2 if (chances == 0).any() else 0
    high = (1 + inner.max(initial=0.5)) / 2 if (chances == 1).any() else 1
    bounds = {"a_min": max(float(low), _TINY), "a_max": min(float(high), 1 - _EPSILON)}
    is_softmax = method == "temperature" and chances.shape[1] > 1
    return [
        FunctionTransformer(np.clip, kw_args=bounds),
        FunctionTransformer(np.log if is_softmax else special.logit),
    ]


def _classifier(steps: list[Any], columns: int) -> Any:
    """A linear classifier with the identity matrix passes on what the steps give as its decision values."""
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    identity = LinearSVC()
    identity.coef_, identity.intercept_ = np.eye(columns), np.zeros(columns)
    identity.classes_ = np.arange(max(columns, 2))
    return make_pipeline(*steps, identity)
