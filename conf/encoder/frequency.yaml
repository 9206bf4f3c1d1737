_target_: runner.preprocessing.Frequency
min_frequency: null  # lump levels rarer than this count or share
max_categories: null
_meta_:
  about: The share of training rows that have the level.
  input: array
  supervised: false
