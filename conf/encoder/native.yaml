_target_: runner.preprocessing.Lump
min_frequency: null  # lump levels rarer than this count or share
max_categories: null
_meta_:
  about: Leave categories as they are, for the models that split on them.
  into: categorical
  native: true
  input: array
  supervised: false
