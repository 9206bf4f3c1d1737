_target_: runner.rules.Calibration
method: sigmoid
_meta_:
  about: Platt's sigmoid from scores to probabilities, fitted on inner predictions.
  needs: scores
  inject: [class_order]
