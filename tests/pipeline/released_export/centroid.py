import numpy as np


class Centroid:
    def fit(self, X, y):
        self.direction = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)

    def predict_proba(self, X):
        chance = 1 / (1 + np.exp(-X @ self.direction))
        return np.column_stack([1 - chance, chance])

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)
