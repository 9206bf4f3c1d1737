_target_:
  classification: sklearn.ensemble.BaggingClassifier
  regression: sklearn.ensemble.BaggingRegressor
estimator: tree  # any model option
n_estimators: 25
_meta_:
  about: Copies of one model fitted on bootstrap samples, averaged.
  quick: true
  models: [estimator]
  argmax: true
  space:
    n_estimators: [25, 100]
    max_features: [0.5, 1.0]
