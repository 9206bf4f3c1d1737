_target_: sklearn.impute.SimpleImputer
strategy: median
add_indicator: false
_meta_:
  about: Fill numbers with their median, and categories with their mode.
  input: array
  categories: most_frequent
