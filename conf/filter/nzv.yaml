_target_: runner.preprocessing.NearZeroVariance
frequency_ratio: 19.0   # the commonest value over the next: 95/5
distinct_percent: 10.0
_meta_:
  about: Drop columns with few distinct values of which one dominates (near-zero variance).
  input: array
  supervised: false
