_target_: sklearn.preprocessing.OneHotEncoder
drop: first
handle_unknown: infrequent_if_exist
min_frequency: null
_meta_:
  about: An indicator column for every level but the first.
  input: array
