_target_: runner.metrics.precision
_meta_:
  about: Of the rows called positive, the share that are.
  tasks: [classification]
  better: higher
  undefined: a class was never predicted
