_target_: runner.models.GaussianMixture
n_clusters: 3
covariance_type: full
_meta_:
  about: A mixture of normal distributions, with each row's probability of each.
  tasks: [clustering]
  space:
    n_clusters: [2, 3, 4, 5, 6, 7, 8, 9, 10]
    covariance_type: [full, diag]
