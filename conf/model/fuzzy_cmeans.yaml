_target_: runner.models.FuzzyCMeans
n_clusters: 3
fuzziness: 2.0
metric: euclidean
_meta_:
  about: Each row belongs in part to every cluster (from scikit-fuzzy).
  tasks: [clustering]
  extra: cluster
  space:
    n_clusters: [2, 3, 4, 5, 6, 7, 8, 9, 10]
    fuzziness: [1.3, 2.0]
