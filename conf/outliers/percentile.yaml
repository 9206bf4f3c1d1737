_target_: runner.preprocessing.Winsor
lower: 1  # percent
upper: 99
action: clip  # or drop, which removes training rows
_meta_:
  about: Bound values at two percentiles (winsorising).
  input: array
  supervised: false
