_target_: runner.preprocessing.BaggedTrees
n_estimators: 25
min_samples_leaf: 5
max_samples: 10000  # the most rows that one tree draws
add_indicator: false
_meta_:
  about: Fill numbers with bagged trees on the other numbers, and categories with their mode.
  input: array
  categories: most_frequent
