_target_: runner.stats.metrics.regression.mse
_meta_:
  about: Mean squared error.
  tasks: [regression]
  better: lower
