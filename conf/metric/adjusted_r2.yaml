_target_: runner.stats.metrics.regression.adjusted_r2
_meta_:
  about: R2, penalised for the number of columns that the model saw.
  tasks: [regression]
  better: higher
  undefined: a fold has no more rows than the model has columns, or a constant target
