_target_: runner.metrics.brier
_meta_:
  about: The mean squared error of the probabilities.
  tasks: [classification]
  better: lower
  needs: probabilities
