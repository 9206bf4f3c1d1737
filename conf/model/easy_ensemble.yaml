_target_: imblearn.ensemble.EasyEnsembleClassifier
estimator: null  # any model option; null is AdaBoost
n_estimators: 10
_meta_:
  about: AdaBoost on several undersamples, averaged.
  quick: true
  tasks: [classification]
  models: [estimator]
  takes_missing: false
  argmax: true
  weights: false  # its fit takes them, but drops them
  space:
    n_estimators: [5, 10, 20]
