_target_: runner.stats.metrics.classification.brier
_meta_:
  about: The mean squared error of the probabilities.
  tasks: [classification]
  better: lower
  needs: probabilities
