# @package _global_
_meta_:
  about: Nearest neighbours, k = 2 to 25, without near-constant categories and with ratings as numbers.
defaults:
  - override /model: knn
filter:
  - {use: nzv, columns: categorical}
features:
  # Ratings are found by their names. Name your own with features.columns, and give their order
  # with dataset.levels.
  - {use: integer, columns: {matches: "(?i)qual|cond(ition)?(_|$)|_(qc|qu)$", optional: true}}
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.n_neighbors: range(2,26)
