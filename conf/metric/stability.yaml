_target_: runner.metrics.stability
subsamples: 10
share: 0.8
_meta_:
  about: How well refits on subsamples find the same clusters, as an adjusted Rand index.
  tasks: [clustering]
  better: higher
  needs: points
  undefined: each row is a cluster of its own, or all rows are of one group
