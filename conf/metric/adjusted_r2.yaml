_target_: runner.metrics.adjusted_r2
_meta_:
  about: R2, penalised for the number of columns that the model saw.
  tasks: [regression]
  better: higher
  undefined: there are no more scored rows than the model has columns, or the target is constant
