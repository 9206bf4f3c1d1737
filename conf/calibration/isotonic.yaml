_target_: runner.rules.Calibration
method: isotonic
_meta_:
  about: A rising step function from scores to probabilities. It needs many rows.
  needs: scores
  inject: [class_order]
