_target_: runner.metrics.gini
_meta_:
  about: 2 x ROC AUC - 1.
  tasks: [classification]
  better: higher
  needs: scores
  undefined: a class is absent from the scored rows
