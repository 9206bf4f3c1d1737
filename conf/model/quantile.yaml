_target_: sklearn.linear_model.QuantileRegressor
quantile: 0.5
alpha: 0.0
solver: highs-ipm
_meta_:
  about: Linear regression of the median, or of another quantile.
  quick: true
  tasks: [regression]
  space:
    alpha: [0.0001, 0.001, 0.01, 0.1]
