# The keys that every data set has. An option in dataset/ is merged over them.
dataset:
  path: null         # a file (CSV, Excel, Parquet, ARFF, Stata, SPSS, SAS, ...), or a folder of Parquet files
  url: null          # or a database, as postgresql://user:password@host/name
  sql: null          # the query on it
  target: null       # the column to predict
  task: null         # classification, regression or clustering; null decides from the target
  positive: null     # the positive class of two
  class_order: null  # sorted numbers the classes by their spelling, which then affects the scores
  columns: null      # the predictors; null takes all that are usable; a list of lists compares sets
  drop: null         # columns to leave out, or a list of such lists
  query: null        # the rows to keep
  deduplicate: null  # true keeps only the first of equal rows
  types: null        # column kinds, where the reader's are not what you want
  levels: null       # level orders of categories
  id: null           # the roles: not predictors, unless listed in `columns`
  group: null
  time: null
  coordinates: null
  weight: null
  missing: null      # further words or codes for a missing value
  not_missing: null  # numbers that look like such codes, but are true values
  header: null       # false numbers the columns from 1; true insists on a header
  names: null        # the columns' names, for a file that has none
  sheet: null
  encoding: null
  separator: null
  decimal: null
  date_format: null
