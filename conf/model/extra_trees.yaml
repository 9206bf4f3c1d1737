_target_:
  classification: sklearn.ensemble.ExtraTreesClassifier
  regression: sklearn.ensemble.ExtraTreesRegressor
n_estimators: 100
min_samples_leaf: 1
_meta_:
  about: Trees with random split points, averaged.
  quick: true
  argmax: true
  space:
    n_estimators: [100, 300]
    max_features: [0.2, 0.5, 1.0]
    min_samples_leaf: [1, 5]
