_target_: runner.preprocessing.FTest
k: 10
_meta_:
  about: The k columns with the largest F statistic against the target.
  tasks: [classification, regression]
  inject: [task]
  input: array
