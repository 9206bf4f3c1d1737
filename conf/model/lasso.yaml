_target_: sklearn.linear_model.Lasso
alpha: auto  # 0.25sd over the root of the rows; a plain number is in the target's unit
max_iter: 5000
_meta_:
  about: Least squares with an L1 penalty, which drops predictors.
  quick: true
  tasks: [regression]
  scale_target: true
  target_units: [alpha]
  space:
    alpha: [0.0003sd, 0.001sd, 0.003sd, 0.01sd, 0.03sd, 0.1sd, 0.3sd]
