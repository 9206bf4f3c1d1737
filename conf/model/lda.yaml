_target_: runner.models.linear_discriminant
shrinkage: null  # auto, or a share of the way to a diagonal covariance
_meta_:
  about: Linear discriminant analysis.
  quick: true
  argmax: true
  tasks: [classification]
  space:
    shrinkage: [null, auto, 0.1, 0.5]
