_target_: runner.metrics.r2
_meta_:
  about: The share of variance explained.
  tasks: [regression]
  better: higher
  undefined: the target is constant
