_target_: sklearn.preprocessing.OrdinalEncoder
handle_unknown: use_encoded_value
unknown_value: -1
encoded_missing_value: -1
min_frequency: null
_meta_:
  about: One whole number per level, in the declared order or else the sorted one.
  input: array
  declared: categories
