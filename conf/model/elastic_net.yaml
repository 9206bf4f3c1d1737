_target_: sklearn.linear_model.ElasticNet
alpha: auto  # 0.25sd over the root of the rows; a plain number is in the target's unit
l1_ratio: 0.5
max_iter: 5000
_meta_:
  about: Least squares with a mix of L1 and L2 penalties.
  quick: true
  tasks: [regression]
  scale_target: true
  target_units: [alpha]
  space:
    alpha: [0.001sd, 0.003sd, 0.01sd, 0.03sd, 0.1sd, 0.3sd]
    l1_ratio: [0.1, 0.5, 0.9]
