# The root config of `runner hypothesis`. `runner list test` shows the tests.
defaults:
  - _dataset
  - _standalone
  - dataset: iris
  - test: auto
  - _self_

test:
  value: null      # the column to test; null takes dataset.target
  by: null         # the column that holds the groups; for a correlation, the other column
  levels: null     # which of its values to compare, in this order
  subject: null    # the column that matches rows across groups
  columns: null    # in place of value and by: columns to compare, with a row per subject
  alpha: 0.05      # the level of the test; the interval's is 1 - alpha
