# A real CSV with categories and gaps, under nested cross-validation, with slices
title: A penguin's sex from its measurements
description: Can calipers and a scale stand in for a blood test, in each of three species?

datasets:
  penguins:
    path: penguins.csv
    description: >
      Palmer penguins (CC0), collected by Kristen Gorman with the Palmer Station Long Term Ecological
      Research Program, and packaged by Allison Horst, Alison Hill and Kristen Gorman.
    target: sex
    missing: {sex: [NA]}
    positive: female
    drop: [year]
    slices: [species, body_mass_g]

split: {strategy: kfold, folds: 5}

models:
  logistic_regression:
    grid: {C: [0.01, 0.1, 1, 10, 100]}
  random_forest:
    grid: {n_estimators: [25, 100], min_samples_leaf: [1, 5]}

metrics: [accuracy, roc_auc, f1, brier]

requirements:
  - {metric: accuracy, min: 0.8, slices: [species]}

report:
  sections:
    Intended use: Sexing adult Adélie, chinstrap and gentoo penguins in the field, when no blood is taken.
    Limitations: All birds come from three islands of the Palmer Archipelago, between 2007 and 2009.
