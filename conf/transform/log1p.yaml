_target_: runner.steps.preprocessing.transforms.Log1p
_meta_:
  about: The logarithm of 1 + x.
  input: array
