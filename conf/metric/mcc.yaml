_target_: runner.stats.metrics.classification.mcc
_meta_:
  about: Matthews' correlation.
  tasks: [classification]
  better: higher
  undefined: a fold has one class, or only one was predicted
