_target_: runner.metrics.mcc
_meta_:
  about: Matthews' correlation.
  tasks: [classification]
  better: higher
  undefined: the scored rows have one class, or only one was predicted
