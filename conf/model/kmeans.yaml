_target_: sklearn.cluster.KMeans
n_clusters: 3
n_init: 10
_meta_:
  about: Clusters around their means; the best of several starts.
  tasks: [clustering]
  space:
    n_clusters: [2, 3, 4, 5, 6, 7, 8, 9, 10]
