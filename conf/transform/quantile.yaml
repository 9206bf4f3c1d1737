_target_: sklearn.preprocessing.QuantileTransformer
n_quantiles: 100
output_distribution: uniform  # or normal
_meta_:
  about: Replace values by their quantile among the training rows.
  input: array
