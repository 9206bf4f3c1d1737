_target_: runner.steps.calibration.Calibration
method: isotonic
_meta_:
  about: A rising step function from scores to probabilities. It needs many rows.
  needs: scores
