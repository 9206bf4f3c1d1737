_target_: runner.metrics.specificity
_meta_:
  about: Of the negative rows, the share that are called negative.
  tasks: [classification]
  better: higher
  undefined: a class is absent from the scored rows
