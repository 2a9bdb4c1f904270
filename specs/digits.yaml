# Ten classes on a 60/20/20 split: a network's shape, its loss by epoch, and its spread over seeds
title: Reading handwritten digits
description: The validation rows choose each model's settings. The test rows are used once.

datasets:
  digits:
    builtin: digits
    description: Optical Recognition of Handwritten Digits, by Alpaydin and Kaynak, as scikit-learn ships it.

split: {strategy: holdout, validation: 0.2, test: 0.2}

models:
  network:
    type: mlp
    grid:
      hidden_layer_sizes: [[8], [64], [64, 32]]
      activation: [relu, tanh]
    seeds: 3
  svm:
    grid: {C: [0.1, 1, 10, 100]}
  lda: {}

metrics: [accuracy, f1_macro, roc_auc_ovr, {name: top_2, type: top_k_accuracy, k: 2}]
