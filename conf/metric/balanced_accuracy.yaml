_target_: runner.metrics.balanced_accuracy
_meta_:
  about: The mean of the classes' recalls.
  tasks: [classification]
  better: higher
  undefined: a class is absent from the scored rows
