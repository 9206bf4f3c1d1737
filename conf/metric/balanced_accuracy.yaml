_target_: runner.stats.metrics.classification.balanced_accuracy
_meta_:
  about: The mean of the classes' recalls.
  tasks: [classification]
  better: higher
  undefined: a class is absent from a fold
