_target_: runner.preprocessing.MostlyMissing
threshold: 0.5      # the share of a column's cells
row_threshold: 0.5  # the share of a row's cells in the columns left; null keeps all rows
_meta_:
  about: Drop columns, and then training rows, with too many missing cells.
  input: array
  supervised: false
