_target_:
  classification: sklearn.ensemble.AdaBoostClassifier
  regression: sklearn.ensemble.AdaBoostRegressor
estimator: null  # any model option; null is a tree of depth 1 (3 for regression)
n_estimators: 50
learning_rate: 1.0
_meta_:
  about: Small trees, each fitted with more weight on the rows that the earlier ones missed.
  quick: true
  models: [estimator]
  space:
    n_estimators: [50, 100, 200]
    learning_rate: [0.1, 0.3, 1.0]
