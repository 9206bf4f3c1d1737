_target_: runner.metrics.rmse
_meta_:
  about: Root mean squared error.
  tasks: [regression]
  better: lower
