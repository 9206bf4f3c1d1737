# The keys that every data set has. An option in dataset/ is merged over them.
dataset:
  path: null         # a CSV, TSV, Excel, Parquet or JSON Lines file
  target: null       # the column to predict
  task: null         # classification, regression or clustering; null decides from the target
  positive: null     # the positive class of two
  columns: null      # the predictors; null takes all that are usable
  drop: null         # columns to leave out
  query: null        # the rows to keep
  deduplicate: null  # true keeps only the first of equal rows
  types: null        # column kinds, where the reader's are not what you want
  levels: null       # level orders of categories
  id: null           # the roles: not predictors, unless listed in `columns`
  group: null
  time: null
  coordinates: null
  weight: null
  missing: null      # further words for a missing value
  sheet: null
  encoding: null
  separator: null
  decimal: null
  date_format: null
