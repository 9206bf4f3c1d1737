_target_: runner.metrics.mse
_meta_:
  about: Mean squared error.
  tasks: [regression]
  better: lower
