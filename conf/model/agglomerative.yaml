_target_: sklearn.cluster.AgglomerativeClustering
n_clusters: 3
linkage: ward  # or average, complete, single; these take any metric
metric: euclidean
compute_full_tree: true
compute_distances: true
_meta_:
  about: A hierarchy made by merging the two nearest clusters, again and again.
  tasks: [clustering]
  quadratic: model=kmeans
  space:
    n_clusters: [2, 3, 4, 5, 6, 7, 8, 9, 10]
    linkage: [ward, average, complete]
