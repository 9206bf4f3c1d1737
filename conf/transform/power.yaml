_target_: runner.steps.preprocessing.transforms.Power
exponent: 2
_meta_:
  about: Raise to a power.
  input: array
