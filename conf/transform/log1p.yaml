_target_: runner.preprocessing.Log1p
_meta_:
  about: The logarithm of 1 + x.
  input: array
