_target_: runner.stats.metrics.classification.gini
_meta_:
  about: 2 x ROC AUC - 1.
  tasks: [classification]
  better: higher
  needs: scores
  undefined: a class is absent from a fold
