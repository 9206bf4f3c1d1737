_target_: runner.preprocessing.Log
base: e
_meta_:
  about: The logarithm; a column that is not all positive is first shifted to begin at 1.
  input: array
