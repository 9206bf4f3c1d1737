_target_: runner.validation.ByTime
folds: 5
horizon: null  # a fold's test period, as month, 2weeks or a number of distinct times; null makes equal ones
gap: 0         # left unused between training and test rows, as 1week or a number of distinct times
window: null   # the most to train on, as 12months or a number of distinct times; null takes all the past
_meta_:
  about: Train on the past and test on the next period, by dataset.time or else the table's order.
