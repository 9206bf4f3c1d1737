# The root config of `runner profile`.
defaults:
  - _dataset
  - _standalone
  - dataset: iris
  - _self_

by: null             # split by this column; null splits by the target's classes
plots: 12            # how many columns each figure shows; tables hold all
pca:
  standardise: true  # false keeps the columns' own units
