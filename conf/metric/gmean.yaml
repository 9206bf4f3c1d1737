_target_: runner.metrics.gmean
_meta_:
  about: The geometric mean of the classes' recalls.
  tasks: [classification]
  better: higher
  undefined: a class is absent from the scored rows
