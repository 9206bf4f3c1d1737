_target_: runner.metrics.average_precision
_meta_:
  about: The area under the precision-recall curve.
  tasks: [classification]
  better: higher
  needs: scores
  undefined: a class is absent from the scored rows
