_target_: runner.stats.metrics.classification.f1
_meta_:
  about: The harmonic mean of precision and recall.
  tasks: [classification]
  better: higher
  undefined: a class is absent from a fold
