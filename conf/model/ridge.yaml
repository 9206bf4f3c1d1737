_target_:
  regression: sklearn.linear_model.Ridge
  classification: sklearn.linear_model.RidgeClassifier
alpha: 1.0
_meta_:
  about: Least squares with an L2 penalty.
  quick: true
  sparse: {solver: sparse_cg, tol: 1.0e-13, max_iter: 100000}
  space:
    alpha: [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]
