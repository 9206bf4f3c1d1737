_target_: runner.metrics.log_loss
_meta_:
  about: The mean negative log probability of the true class.
  tasks: [classification]
  better: lower
  needs: probabilities
