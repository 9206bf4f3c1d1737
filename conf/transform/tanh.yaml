_target_: runner.preprocessing.Tanh
a: null  # null takes the z-score in place of x / a
_meta_:
  about: The hyperbolic tangent of x / a.
  input: array
