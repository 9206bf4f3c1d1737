_target_: runner.metrics.recall
_meta_:
  about: Of the positive rows, the share that are found.
  tasks: [classification]
  better: higher
  undefined: a class is absent from the scored rows
