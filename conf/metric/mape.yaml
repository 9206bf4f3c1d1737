_target_: runner.metrics.mape
_meta_:
  about: Mean absolute error as a share of the target.
  tasks: [regression]
  better: lower
  undefined: a target is 0
