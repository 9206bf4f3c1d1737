_target_: sklearn.linear_model.Lasso
alpha: 1.0
max_iter: 5000
_meta_:
  about: Least squares with an L1 penalty, which drops predictors.
  tasks: [regression]
  space:
    alpha: [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0]
