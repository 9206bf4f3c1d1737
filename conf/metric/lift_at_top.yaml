_target_: runner.metrics.lift_at_top
share: 0.1  # of the rows, from the highest score down
_meta_:
  about: How many times as common positive rows are at the top as in all rows.
  tasks: [classification]
  better: higher
  needs: scores
  undefined: a class is absent from the scored rows
