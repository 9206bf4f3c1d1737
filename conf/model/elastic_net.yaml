_target_: sklearn.linear_model.ElasticNet
alpha: 1.0
l1_ratio: 0.5
max_iter: 5000
_meta_:
  about: Least squares with a mix of L1 and L2 penalties.
  tasks: [regression]
  space:
    alpha: [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0]
    l1_ratio: [0.1, 0.5, 0.9]
