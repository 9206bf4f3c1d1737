_target_: runner.preprocessing.Fences
factor: 1.5
action: clip  # or drop, which removes training rows
_meta_:
  about: Bound values at a number of interquartile ranges beyond the quartiles.
  input: array
  supervised: false
