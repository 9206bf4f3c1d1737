_target_: runner.metrics.common_silhouette
distance: euclidean
sample: 10000  # a larger table is scored on this many rows, the same for every candidate
_meta_:
  about: The silhouette on all predictors standardised, for comparing ways of preprocessing.
  tasks: [clustering]
  better: higher
  needs: points
  undefined: the scored rows lie in one cluster, or each in its own
