_target_: runner.stats.metrics.regression.rmse
_meta_:
  about: Root mean squared error.
  tasks: [regression]
  better: lower
