_target_: runner.preprocessing.RecursiveSelector
k: 10
step: 0.1        # how many columns go in each round: a share, or a count
estimator: null  # a model's name; null is logistic or ridge regression
_meta_:
  about: Drop a model's least important columns, round by round, until k are left.
  models: [estimator]
  tasks: [classification, regression]
  inject: [task]
  input: array
