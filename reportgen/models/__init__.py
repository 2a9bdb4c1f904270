"""Estimators, preprocessing, balancing and calibration: from training rows to answers for other rows.

`catalogue`, `recipe` and `assignment` describe the work and do not import scikit-learn. The rest does it.
"""
