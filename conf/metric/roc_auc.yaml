_target_: runner.metrics.roc_auc
_meta_:
  about: The area under the ROC curve; one against the rest for several classes.
  tasks: [classification]
  better: higher
  needs: scores
  undefined: a class is absent from the scored rows
