_target_: runner.preprocessing.Chi2
k: 10
_meta_:
  about: The k columns with the largest chi-squared statistic against the classes.
  tasks: [classification]
  inject: [task]
  input: array
