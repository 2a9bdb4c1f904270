# Three tuned classifiers on a stratified holdout, with requirements
title: Telling malignant tumours from benign ones
description: >
  Three classifiers read 30 measurements of cell nuclei in a fine-needle sample. A missed cancer
  costs more than a false alarm, so **recall** has a requirement of its own.

seed: 1

datasets:
  tumours:
    builtin: breast_cancer
    description: Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian, as scikit-learn ships it.
    positive: malignant

split: {strategy: holdout, test: 0.3}

models:
  logistic_regression:
    grid: {C: {log: [1e-3, 1e2], count: 6}}
  knn:
    grid: {n_neighbors: [1, 3, 7, 15, 31, 63, 127]}
  decision_tree:
    grid: {min_samples_leaf: [1, 5, 10, 20, 40, 80]}

metrics: [roc_auc, average_precision, accuracy, precision, recall, f1]

requirements:
  - {metric: recall, min: 0.8, bound: true}
  - {beats: baseline}
  - {no_findings: [target_leak, duplicate_rows]}
