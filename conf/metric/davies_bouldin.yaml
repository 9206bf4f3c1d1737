_target_: runner.metrics.davies_bouldin
_meta_:
  about: Each cluster's spread against its distance from the most similar one.
  tasks: [clustering]
  better: lower
  needs: points
  undefined: each row is a cluster of its own
