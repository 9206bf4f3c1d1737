_target_: runner.rules.CostThreshold
_meta_:
  about: The cheapest threshold at the prices in costs, on inner predictions.
  inject: [positive, costs]
  binary: true
  priced: true
  needs: scores
