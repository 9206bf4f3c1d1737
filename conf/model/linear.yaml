_target_: runner.models.LeastSquares
_meta_:
  about: Ordinary least squares.
  quick: true
  tasks: [regression]
