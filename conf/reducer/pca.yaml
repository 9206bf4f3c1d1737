_target_: sklearn.decomposition.PCA
n_components: 0.95  # a count, or a share of the variance
svd_solver: full    # exact, so the answer doesn't depend on the table's shape
_meta_:
  about: Principal components of the numeric columns.
  input: array
  supervised: false
