_target_: runner.preprocessing.Clip
lower: null
upper: null
action: clip  # or drop, which removes training rows
_meta_:
  about: Bound values at given limits.
  input: array
  supervised: false
