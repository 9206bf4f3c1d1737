_target_: runner.metrics.rmsle
_meta_:
  about: Root mean squared error of log(1 + value).
  tasks: [regression]
  better: lower
  undefined: a target or a prediction is -1 or less
