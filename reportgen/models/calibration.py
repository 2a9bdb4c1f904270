"""Maps scores to probabilities, as learnt from answers for rows that the fit had not seen."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from reportgen.models.assignment import Array

Calibrator = Callable[[Array], Array]


def fit_calibrator(
    method: str, scores: Array, truth: Array, weights: Array | None, positive: int | None
) -> Calibrator:
    """With many classes, each is calibrated against the rest, and the results are scaled to sum to 1."""
    fit = _sigmoid if method == "sigmoid" else _isotonic
    weights = np.ones(len(truth)) if weights is None else weights
    if scores.ndim == 1:
        return fit(scores, truth == positive, weights)
    by_class = {code: fit(scores[:, code], truth == code, weights) for code in np.unique(truth)}

    def calibrated(new: Array) -> Array:
        shares = np.zeros(new.shape)
        for code, calibrator in by_class.items():
            shares[:, code] = calibrator(new[:, code])
        shares[np.ix_(shares.sum(axis=1) == 0, list(by_class))] = 1
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    return calibrated


def _isotonic(scores: Array, is_positive: Array, weights: Array) -> Calibrator:
    from sklearn.isotonic import IsotonicRegression

    steps = IsotonicRegression(y_min=0, y_max=1, out_of_bounds="clip")
    steps.fit(scores, is_positive.astype(np.float64), sample_weight=weights)
    return lambda new: np.asarray(steps.predict(new))


def _sigmoid(scores: Array, is_positive: Array, weights: Array) -> Calibrator:
    """Platt's method: a logistic fit to targets just inside 0 and 1, which keeps its slope finite."""
    from sklearn.linear_model import LogisticRegression

    positives, negatives = weights[is_positive].sum(), weights[~is_positive].sum()
    targets = np.where(is_positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    centre, spread = scores.mean(), scores.std() or 1.0
    # A soft target is the same row twice, once in each class.
    curve = LogisticRegression(C=1e12, tol=1e-8, max_iter=1000).fit(
        np.tile((scores - centre) / spread, 2)[:, None],
        np.repeat([1, 0], len(scores)),
        sample_weight=np.concatenate([weights * targets, weights * (1 - targets)]),
    )
    return lambda new: np.asarray(curve.predict_proba(((new - centre) / spread)[:, None])[:, 1])
