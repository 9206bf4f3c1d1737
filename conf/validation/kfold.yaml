_target_: runner.validation.KFold
folds: 5
repeats: 1
shuffle: true
stratify: true  # by class, or by quantiles of a numeric target
_meta_:
  about: K folds, shuffled and stratified.
