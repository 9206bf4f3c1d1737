_target_: runner.preprocessing.ZeroVariance
_meta_:
  about: Drop columns that have only one value.
  input: array
  supervised: false
