_target_: runner.preprocessing.ZScore
threshold: 3.0
action: clip  # or drop, which removes training rows
_meta_:
  about: Bound values at a number of standard deviations from the mean.
  input: array
  supervised: false
