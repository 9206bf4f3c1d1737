_target_: runner.preprocessing.MutualInformation
k: 10
_meta_:
  about: The k columns that share the most information with the target.
  tasks: [classification, regression]
  inject: [task]
  input: array
