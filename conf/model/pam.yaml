_target_: runner.models.Pam
n_clusters: 3
metric: euclidean
_meta_:
  about: Clusters around medoids, under any distance (from the kmedoids package).
  tasks: [clustering]
  extra: cluster
  quadratic: model=clara
  space:
    n_clusters: [2, 3, 4, 5, 6, 7, 8, 9, 10]
