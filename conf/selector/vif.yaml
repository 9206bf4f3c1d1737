_target_: runner.preprocessing.VifSelector
threshold: 10.0
_meta_:
  about: Drop the column or category of largest VIF until all are under the threshold.
  input: array
  supervised: false
