_target_: runner.preprocessing.Sqrt
_meta_:
  about: The square root; a column with negative values is first shifted to begin at 0.
  input: array
