_target_:
  classification: runner.models.VoteClassifier
  regression: runner.models.VoteRegressor
weights: null  # one for each of the estimators
_meta_:
  about: The mean of several models' probabilities or values.
  quick: true
  models: [estimators]
  argmax: true
  params:
    classification: {estimators: [logistic, random_forest, gradient_boosting]}
    regression: {estimators: [ridge, random_forest, gradient_boosting]}
  space:
    voting: [soft, hard]
