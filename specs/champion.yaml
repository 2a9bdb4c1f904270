# A saved champion against a challenger, ending in an export
#
#   reportgen build champion.yaml
#   reportgen export champion.yaml -o challenger.joblib
title: Should the scorecard for a penguin's sex be replaced?
description: >
  The champion is a logistic scorecard on bill length and body mass, fitted on the birds of 2007 and 2008. Both
  models are tested on those of 2009. The data are the Palmer penguins (CC0), collected by Kristen Gorman with
  the Palmer Station Long Term Ecological Research Program.

datasets:
  birds:
    path: {train: birds_train.csv, test: birds_test.csv}
    target: sex
    positive: female
    id: bird
    slices: [species]

models:
  champion:
    file: champion/scorecard.json
    loader: champion.scorecard.load
  challenger:
    type: logistic_regression
    grid: {C: [0.1, 1, 10, 100]}

metrics: [roc_auc, accuracy, log_loss]
compare: {against: champion}
diagnostics: {importance: true}

requirements:
  - {model: challenger, beats: champion}
  - {model: challenger, metric: accuracy, min: 0.75, bound: true}
