_target_: runner.stats.metrics.classification.mean_class_error
_meta_:
  about: The mean of the classes' error rates.
  tasks: [classification]
  better: lower
  undefined: a class is absent from a fold
