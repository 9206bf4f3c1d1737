_target_: runner.data.splits.splitters.KFold
folds: 5
repeats: 1
shuffle: true
stratify: true  # by class, or by quantiles of a numeric target
_meta_:
  about: K folds, shuffled and stratified.
