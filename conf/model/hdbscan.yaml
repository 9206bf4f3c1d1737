_target_: sklearn.cluster.HDBSCAN
min_cluster_size: 10
metric: euclidean
copy: true
_meta_:
  about: Dense regions of differing density, with no radius to choose; other rows are noise.
  tasks: [clustering]
  space:
    min_cluster_size: [5, 10, 20, 50]
    cluster_selection_method: [eom, leaf]
