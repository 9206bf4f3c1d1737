_target_: runner.steps.preprocessing.transforms.Tanh
a: null  # null takes the z-score in place of x / a
_meta_:
  about: The hyperbolic tangent of x / a.
  input: array
