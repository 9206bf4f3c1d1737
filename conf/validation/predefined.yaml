_target_: runner.validation.Predefined
path: null  # a CSV with the columns row, part, repeat1, repeat2, ...
_meta_:
  about: Folds and holdout read from a file.
