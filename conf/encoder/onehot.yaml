_target_: runner.preprocessing.OneHot
min_frequency: null  # lump levels rarer than this count or share
max_categories: null
_meta_:
  about: An indicator column for every level.
  input: array
  supervised: false
