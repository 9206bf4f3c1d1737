_target_: runner.metrics.pinball
quantile: null  # null takes the one that the models fit, or else the median
_meta_:
  about: Pinball loss, which is least for the true quantile.
  tasks: [regression]
  better: lower
