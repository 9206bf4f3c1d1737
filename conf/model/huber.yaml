_target_: sklearn.linear_model.HuberRegressor
epsilon: 1.35
alpha: 0.0001
max_iter: 1000
_meta_:
  about: Linear regression that resists outlying targets.
  quick: true
  tasks: [regression]
  scale_target: true
  space:
    epsilon: [1.1, 1.35, 2.0]
    alpha: [0.0001, 1.0, 100.0]
