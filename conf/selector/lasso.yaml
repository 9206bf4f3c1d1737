_target_: runner.preprocessing.LassoSelector
alpha: 0.05  # a share of the penalty that would keep no column
k: null      # at most this many
_meta_:
  about: The columns to which a lasso gives a coefficient.
  tasks: [classification, regression]
  inject: [task]
  input: array
