_target_: runner.preprocessing.Extract
column: null   # it need not be a predictor
pattern: null  # a regular expression; its first group is taken
name: null     # null is COLUMN_match
number: false  # read the match as a number
_meta_:
  about: Add the part of a column's text that a regular expression finds.
  supervised: false
