_target_: sklearn.preprocessing.SplineTransformer
n_knots: 5
degree: 3
knots: uniform  # or quantile
extrapolation: linear
include_bias: false
handle_missing: zeros
_meta_:
  about: Replace numeric columns by B-spline bases.
  kinds: [numeric]
  input: array
  supervised: false
