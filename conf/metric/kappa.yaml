_target_: runner.stats.metrics.classification.kappa
_meta_:
  about: Cohen's kappa.
  tasks: [classification]
  better: higher
  undefined: a class is absent from a fold
