_target_: imblearn.ensemble.BalancedRandomForestClassifier
n_estimators: 100
min_samples_leaf: 1
_meta_:
  about: A forest whose trees each see equally many rows of every class.
  quick: true
  tasks: [classification]
  argmax: true
  space:
    n_estimators: [100, 300]
    max_features: [0.2, 0.5]
    min_samples_leaf: [1, 5]
