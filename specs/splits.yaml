# One table split five ways: by time, rolling origin, whole groups, leave-one-group-out and a column
title: A penguin's weight, under five splits
description: >
  Each split asks another question of the same birds. The data are the Palmer penguins (CC0), collected by
  Kristen Gorman with the Palmer Station Long Term Ecological Research Program.

datasets:
  next_season:
    <<: &penguins
      path: penguins_raw.csv
      target: Body Mass (g)
      unit: g
      features: [Species, Flipper Length (mm), Culmen Length (mm), Culmen Depth (mm)]
    time: Date Egg
    split: {strategy: time, test_from: 2009-01-01}
  coming_days:
    <<: *penguins
    time: Date Egg
    split: {strategy: time, folds: 4, gap: 1}
  new_nests:
    <<: *penguins
    group: {column: Individual ID, pattern: '(N\d+)A\d'}
    split: {strategy: holdout, test: 0.3, repeats: 5}
  new_island:
    <<: *penguins
    group: Island
    split: {strategy: leave_one_out}
  each_expedition:
    <<: *penguins
    split: {strategy: predefined, column: studyName}

models:
  linear_regression: {}
  knn: {params: {n_neighbors: 10}}

metrics: [mae, r2]

report:
  include: [contents, data, comparison, methods]
