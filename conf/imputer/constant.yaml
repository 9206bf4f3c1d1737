_target_: sklearn.impute.SimpleImputer
strategy: constant
fill_value: 0  # text names the categories' level instead, and numbers get 0
add_indicator: false
keep_empty_features: true
_meta_:
  about: Fill numbers with a constant, and categories with a level of their own.
  input: array
  categories: constant
