# The root config of `runner profile`.
defaults:
  - _dataset
  - _standalone
  - dataset: iris
  - _self_

by: null             # split by this column; null splits by the target's classes
against: null        # a second table, whose columns are compared with these
late: null           # or compare early rows with late ones: a share of the rows, or their first time
plots: 12            # how many columns each figure shows; tables hold all
pca:
  standardise: true  # false keeps the columns' own units
