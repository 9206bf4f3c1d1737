_target_: runner.rules.CapacityThreshold
share: 0.1  # of the rows that can be acted on
_meta_:
  about: The threshold that calls a share of the rows positive, on inner predictions.
  inject: [positive]
  binary: true
  needs: scores
