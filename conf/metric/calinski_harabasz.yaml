_target_: runner.metrics.calinski_harabasz
_meta_:
  about: The variance between clusters over the variance within them.
  tasks: [clustering]
  better: higher
  needs: points
  undefined: the clusters have no spread
