_target_: runner.metrics.f1
_meta_:
  about: The harmonic mean of precision and recall.
  tasks: [classification]
  better: higher
  undefined: a class is absent from the scored rows
