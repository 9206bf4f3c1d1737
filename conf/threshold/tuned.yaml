_target_: runner.rules.TunedThreshold
_meta_:
  about: The threshold that is best for the ranking metric, on inner predictions.
  inject: [positive, costs, metric]
  binary: true
  needs: scores
