_target_: runner.preprocessing.LumpUnseen
min_frequency: 0.01  # a count of rows, or a share
max_categories: null
_meta_:
  about: Lump rare levels into one, "other".
  kinds: [categorical]
  into: categorical
  input: array
  supervised: false
