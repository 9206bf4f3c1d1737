_target_: sklearn.preprocessing.OneHotEncoder
handle_unknown: infrequent_if_exist
min_frequency: null  # lump levels rarer than this count or share
_meta_:
  about: An indicator column for every level.
  input: array
