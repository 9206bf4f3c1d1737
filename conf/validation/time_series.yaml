_target_: runner.validation.ByTime
folds: 5
gap: 0        # distinct times left unused between training and test rows
window: null  # the most distinct times to train on; null takes all earlier ones
_meta_:
  about: Train on the past and test on the next period, by dataset.time or else the table's order.
