"""Opens the champion. A .joblib, .pkl, .skops or .onnx file would need no code like this."""

import json
from pathlib import Path

import numpy as np


class Scorecard:
    classes_ = ("male", "female")

    def __init__(self, intercept, weights):
        self.intercept, self.weights = intercept, weights
        self.feature_names_in_ = list(weights)

    def predict_proba(self, table):
        points = self.intercept + table.to_numpy() @ list(self.weights.values())
        chance = 1 / (1 + np.exp(-points))
        return np.column_stack([1 - chance, chance])


def load(path):
    return Scorecard(**json.loads(Path(path).read_text(encoding="utf-8")))
