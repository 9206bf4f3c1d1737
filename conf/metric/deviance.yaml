_target_: runner.metrics.deviance
power: 1  # 0 normal, 1 Poisson, 2 gamma, 3 inverse Gaussian
_meta_:
  about: Mean Tweedie deviance.
  tasks: [regression]
  better: lower
  undefined: a target or a prediction lies outside the family's range
