_target_:
  classification: sklearn.ensemble.RandomForestClassifier
  regression: sklearn.ensemble.RandomForestRegressor
n_estimators: 100
min_samples_leaf: 1
_meta_:
  about: Trees grown on bootstrap samples, averaged.
  quick: true
  argmax: true
  space:
    n_estimators: [100, 300]
    max_features: [0.2, 0.5, 1.0]
    min_samples_leaf: [1, 5]
