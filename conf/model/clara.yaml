_target_: runner.models.Clara
n_clusters: 3
metric: euclidean
samples: 5
sample_size: 1000
_meta_:
  about: PAM on samples of the rows, for large tables (from the kmedoids package).
  tasks: [clustering]
  extra: cluster
  space:
    n_clusters: [2, 3, 4, 5, 6, 7, 8, 9, 10]
