_target_: runner.metrics.kappa
_meta_:
  about: Cohen's kappa.
  tasks: [classification]
  better: higher
  undefined: a class is absent from the scored rows
