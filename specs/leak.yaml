# Text and dates as features, and a mistake that the audit catches: the field notes give the answer away
title: Will the clutch be completed?
description: >
  This spec has a mistake on purpose. The comments were written after the season, and those on a failed
  nest say so. The data are the Palmer penguins (CC0), collected by Kristen Gorman with the Palmer Station
  Long Term Ecological Research Program.

datasets:
  nests:
    path: penguins_raw.csv
    target: Clutch Completion
    positive: No
    features: [Species, Island, Date Egg, Body Mass (g), Comments]
    text: [Comments]
    missing: {Comments: [NA]}
    group: {column: Individual ID, pattern: '(N\d+)A\d'}

split: {strategy: kfold, folds: 4}

models:
  logistic_regression: {}

metrics: [average_precision, roc_auc, recall]
