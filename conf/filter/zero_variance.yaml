_target_: runner.steps.preprocessing.filters.ZeroVariance
_meta_:
  about: Drop columns that have only one value.
  input: array
  supervised: false
