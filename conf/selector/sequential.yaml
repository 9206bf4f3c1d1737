_target_: runner.preprocessing.SequentialSelector
k: 5
direction: forward  # or backward
cv: 3
estimator: null  # a model's name; null is logistic or ridge regression
_meta_:
  about: Add the column that most improves a model on inner folds, until there are k.
  models: [estimator]
  inner_folds: true
  tasks: [classification, regression]
  inject: [task]
  input: array
