_target_: sklearn.impute.SimpleImputer
strategy: most_frequent
add_indicator: false
_meta_:
  about: Fill numbers and categories with their most frequent value.
  input: array
  categories: most_frequent
