# Regression under repeated k-fold: random search, the one-standard-error rule, importance, learning curves
title: Diabetes progression after one year

datasets:
  diabetes:
    builtin: diabetes
    description: 442 patients from Efron, Hastie, Johnstone and Tibshirani (2004), as scikit-learn ships them.
    unit: points

split: {strategy: kfold, folds: 5, repeats: 2}

# Each grid runs from the simplest model to the most flexible, which is the order that one_se prefers.
tuning: {search: random, trials: 8, select: one_se, folds: 4}

models:
  ridge:
    grid: {alpha: [3000, 1000, 300, 100, 30, 10, 1]}
  knn:
    grid:
      n_neighbors: [120, 80, 60, 40, 30, 20, 10, 5]
      weights: [uniform, distance]

metrics: [rmse, mae, r2]

diagnostics: {importance: true, learning_curve: true}
