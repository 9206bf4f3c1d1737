_target_: runner.metrics.precision_at_top
share: 0.1  # of the rows, from the highest score down
_meta_:
  about: Of the rows that score highest, the share that are positive.
  tasks: [classification]
  better: higher
  needs: scores
