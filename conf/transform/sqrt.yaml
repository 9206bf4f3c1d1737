_target_: runner.steps.preprocessing.transforms.Sqrt
_meta_:
  about: The square root; a column with negative values is first shifted to begin at 0.
  input: array
