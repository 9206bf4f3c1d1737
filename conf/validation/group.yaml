_target_: runner.validation.ByGroup
folds: 5
repeats: 1
shuffle: true
stratify: true
_meta_:
  about: K folds that keep each dataset.group whole.
