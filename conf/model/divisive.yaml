_target_: runner.models.Divisive
n_clusters: 3
metric: euclidean
_meta_:
  about: A hierarchy made by splitting the widest cluster, again and again (DIANA).
  tasks: [clustering]
  quadratic: model=kmeans
  space:
    n_clusters: [2, 3, 4, 5, 6, 7, 8, 9, 10]
