_target_: runner.metrics.mean_class_error
_meta_:
  about: The mean of the classes' error rates.
  tasks: [classification]
  better: lower
  undefined: a class is absent from the scored rows
