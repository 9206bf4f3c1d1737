_target_: runner.metrics.huber
delta: 1.0
_meta_:
  about: Squared error up to delta, and absolute error beyond it.
  tasks: [regression]
  better: lower
