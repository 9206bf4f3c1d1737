_target_: sklearn.impute.KNNImputer
n_neighbors: 5
add_indicator: false
_meta_:
  about: Fill numbers from the nearest rows, and categories with their mode.
  input: array
  categories: most_frequent
