"""The estimator and the metric of own_code.yaml."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

Array = NDArray[np.float64]


class LogLinearRegressor:
    """Ridge regression on the logarithm of the target, so that effects multiply."""

    def __init__(self, penalty: float = 1.0) -> None:
        self.ridge = Ridge(alpha=penalty)

    def fit(self, features: Array, target: Array) -> "LogLinearRegressor":
        self.ridge.fit(features, np.log(target))
        return self

    def predict(self, features: Array) -> Array:
        return np.exp(self.ridge.predict(features))


def share_within(truth: Array, predicted: Array, tolerance: float) -> float:
    """The share of predictions that miss by at most this fraction of the true value."""
    return float(np.mean(np.abs(predicted - truth) <= tolerance * truth))
