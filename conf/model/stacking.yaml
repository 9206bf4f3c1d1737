_target_:
  classification: runner.models.StackClassifier
  regression: runner.models.StackRegressor
cv: 5
_meta_:
  about: A final model fitted on several models' out-of-fold predictions.
  quick: true
  models: [estimators, final_estimator]
  inner_folds: true
  params:
    classification: {estimators: [logistic, random_forest], final_estimator: logistic}
    regression: {estimators: [ridge, random_forest], final_estimator: {use: linear, positive: true}}
  space:
    cv: [3, 5]
