# A report that gates a pull request: requirements, and stored predictions for a paired diff
title: A penguin's sex from its measurements
description: >
  The data are the Palmer penguins (CC0), collected by Kristen Gorman with the Palmer Station Long Term
  Ecological Research Program.

datasets:
  penguins:
    path: penguins.csv
    target: sex
    missing: {sex: [NA]}
    positive: female

split: {strategy: holdout, test: 0.4}

models:
  classifier:
    type: logistic_regression

metrics: [roc_auc, recall]

requirements:
  - {metric: recall, min: 0.7, bound: true}
  - {beats: baseline}
  - {no_findings: [target_leak, duplicate_rows]}

report:
  formats: [html, predictions]
