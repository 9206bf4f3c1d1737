_target_: imblearn.ensemble.RUSBoostClassifier
estimator: null  # any model option; null is a tree of depth 1
n_estimators: 50
learning_rate: 0.3  # at 1, an early tree is often no better than chance, which ends the boosting
_meta_:
  about: AdaBoost with an undersample for each tree.
  quick: true
  tasks: [classification]
  models: [estimator]
  takes_missing: false
  space:
    n_estimators: [50, 100, 200]
    learning_rate: [0.03, 0.1, 0.3, 1.0]
