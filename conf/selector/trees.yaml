_target_: runner.preprocessing.TreeImportance
k: null  # null keeps those of at least the mean importance
n_estimators: 100
_meta_:
  about: The columns that matter most in a forest of extra trees.
  tasks: [classification, regression]
  inject: [task]
  input: array
