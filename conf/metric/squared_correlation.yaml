_target_: runner.metrics.squared_correlation
_meta_:
  about: The squared correlation of predictions and target (caret's Rsquared).
  tasks: [regression]
  better: higher
  undefined: the predictions or the target are constant
