"""From training rows to a fitted model and its predictions.

The modules that planning needs, such as `catalogue`, `config`, `fits`, `cost` and `instantiation`, do not
import scikit-learn at their top, so that a cached build need not load it.
"""
