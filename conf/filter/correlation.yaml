_target_: runner.preprocessing.Correlated
threshold: 0.9
method: pearson  # or spearman
_meta_:
  about: Drop one of each pair of highly correlated numeric columns.
  kinds: [numeric, encoded]
  input: array
  supervised: false
