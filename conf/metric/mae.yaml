_target_: runner.stats.metrics.regression.mae
_meta_:
  about: Mean absolute error.
  tasks: [regression]
  better: lower
