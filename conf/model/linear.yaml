_target_: runner.steps.models.linear.LeastSquares
_meta_:
  about: Ordinary least squares.
  tasks: [regression]
