_target_: runner.stats.metrics.classification.specificity
_meta_:
  about: Of the negative rows, the share that are called negative.
  tasks: [classification]
  better: higher
  undefined: a class is absent from a fold
