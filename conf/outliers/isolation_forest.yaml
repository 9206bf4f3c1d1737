_target_: runner.preprocessing.Isolation
contamination: 0.02  # the share of rows taken for outliers
n_estimators: 100
action: drop         # or clip, to the range of the other rows
_meta_:
  about: Find outlying rows with an isolation forest.
  input: array
  supervised: false
