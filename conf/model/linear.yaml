_target_: runner.steps.linear.LeastSquares
_meta_:
  about: Ordinary least squares.
  tasks: [regression]
