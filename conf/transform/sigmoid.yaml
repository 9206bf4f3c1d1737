_target_: runner.preprocessing.Sigmoid
a: null  # null takes the z-score in place of x / a
_meta_:
  about: The logistic function of x / a.
  input: array
