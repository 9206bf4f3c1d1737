_target_: runner.preprocessing.Power
exponent: 2
_meta_:
  about: Raise to a power.
  input: array
