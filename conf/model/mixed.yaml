_target_: runner.models.MixedModel
group: null  # a categorical predictor; null takes dataset.group
slopes: []   # the columns whose slope varies by group
_meta_:
  about: Linear regression with a random intercept, and random slopes, for each group.
  tasks: [regression]
  input: table
  grouped: group
