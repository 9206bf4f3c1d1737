_target_: runner.stats.metrics.classification.recall
_meta_:
  about: Of the positive rows, the share that are found.
  tasks: [classification]
  better: higher
  undefined: a class is absent from a fold
