# Four datasets of different tasks in one report, with mean ranks and Friedman's test
title: Three model families on four datasets

datasets:
  iris: {builtin: iris}
  wine: {builtin: wine}
  tumours: {builtin: breast_cancer, positive: malignant}
  diabetes: {builtin: diabetes}

split: {strategy: kfold, folds: 5}

models:
  knn: {params: {n_neighbors: 9}}
  decision_tree: {params: {min_samples_leaf: 10}}
  extra_trees: {params: {n_estimators: 50, min_samples_leaf: 3}}

metrics: [accuracy, f1, r2, rmse]

report:
  page: Letter
  include: [contents, comparison, methods, provenance]
