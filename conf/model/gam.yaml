_target_:
  classification: runner.models.GAMClassifier
  regression: runner.models.GAMRegressor
link: null
n_splines: 10
alpha: 0.1  # a ridge penalty on the straight parts, which keeps separable classes finite
_meta_:
  about: A generalised additive model, with a smooth curve for each number column.
  weights: relative  # their size would otherwise count as evidence for a wigglier curve
  regression_unless: {family: binomial}  # so that small counts are not taken for classes
  params:
    classification: {family: binomial}
    regression: {family: gaussian}
  space:
    n_splines: [5, 15]
    alpha: [0.1, 1.0, 10.0]
