_target_: runner.preprocessing.IterativeImputer
max_iter: 10
initial_strategy: median
n_nearest_features: 20
add_indicator: false
_meta_:
  about: Fill numbers by regressing each column on the others in turn, and categories with their mode.
  input: array
  categories: most_frequent
