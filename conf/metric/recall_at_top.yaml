_target_: runner.metrics.recall_at_top
share: 0.1  # of the rows, from the highest score down
_meta_:
  about: Of the positive rows, the share that are among those that score highest.
  tasks: [classification]
  better: higher
  needs: scores
  undefined: a class is absent from the scored rows
