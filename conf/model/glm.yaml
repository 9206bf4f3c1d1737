_target_:
  classification: runner.models.GLMClassifier
  regression: runner.models.GLMRegressor
link: null  # null is the family's usual one
alpha: 0.0  # a ridge penalty
_meta_:
  about: A generalised linear model of any family and link.
  regression_unless: {family: binomial}  # so that small counts are not taken for classes
  params:
    classification: {family: binomial}
    regression: {family: gaussian}
  space:
    alpha: [0.01, 0.1, 1.0, 10.0, 100.0]
