_target_: runner.steps.preprocessing.outliers.Clip
lower: null
upper: null
action: clip  # or drop, which removes training rows
_meta_:
  about: Bound values at given limits.
  input: array
  supervised: false
