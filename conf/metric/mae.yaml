_target_: runner.metrics.mae
_meta_:
  about: Mean absolute error.
  tasks: [regression]
  better: lower
