_target_: runner.stats.metrics.classification.average_precision
_meta_:
  about: The area under the precision-recall curve.
  tasks: [classification]
  better: higher
  needs: scores
  undefined: a class is absent from a fold
