"""From training rows to a fitted model and its predictions.

`catalogue`, `config`, `fits`, `classes`, `estimators` and `isolation` do not import scikit-learn, so that
planning and a cached build need not load it.
"""
