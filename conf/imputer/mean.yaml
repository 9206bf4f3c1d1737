_target_: sklearn.impute.SimpleImputer
strategy: mean
add_indicator: false
_meta_:
  about: Fill numbers with their mean, and categories with their mode.
  input: array
  categories: most_frequent
