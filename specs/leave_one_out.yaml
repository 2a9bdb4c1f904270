# Leave-one-out over polynomial degrees, tuned on the test rows, which the report points out
title: How curved is the effect of body mass?

datasets:
  diabetes: {builtin: diabetes, features: [bmi], unit: points}

split: {strategy: leave_one_out}
tuning: {using: test}

models:
  linear_regression:
    grid: {preprocess.polynomial: [1, 2, 3, 4, 5]}

metrics: [mse, mae, r2]

acknowledge:
  - code: test_reused
    reason: The aim is to compare five degrees, not to promise the winner's error.
