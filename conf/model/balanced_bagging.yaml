_target_: imblearn.ensemble.BalancedBaggingClassifier
estimator: tree  # any model option
n_estimators: 25
_meta_:
  about: Bagging on undersampled bootstrap samples.
  quick: true
  tasks: [classification]
  models: [estimator]
  argmax: true
  weights: false  # its fit takes them, but drops them
  space:
    n_estimators: [25, 100]
    max_features: [0.5, 1.0]
