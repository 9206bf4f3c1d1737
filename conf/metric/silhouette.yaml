_target_: runner.metrics.silhouette
distance: euclidean
sample: 10000  # a larger table is scored on this many rows, the same for every candidate
_meta_:
  about: How much nearer rows lie to their own cluster than to the next, from -1 to 1.
  tasks: [clustering]
  better: higher
  needs: points
  undefined: the scored rows lie in one cluster, or each in its own
