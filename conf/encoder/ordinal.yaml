_target_: runner.preprocessing.Ordinal
min_frequency: null  # lump levels rarer than this count or share
max_categories: null
_meta_:
  about: One whole number per level, in the declared order or else the sorted one.
  input: array
  supervised: false
