_target_: runner.stats.metrics.regression.r2
_meta_:
  about: The share of variance explained.
  tasks: [regression]
  better: higher
  undefined: the target is constant in a fold
