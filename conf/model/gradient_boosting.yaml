_target_:
  classification: sklearn.ensemble.HistGradientBoostingClassifier
  regression: sklearn.ensemble.HistGradientBoostingRegressor
max_iter: 100
learning_rate: 0.1
early_stopping: false  # its random validation rows would ignore groups, time and copied rows
_meta_:
  about: Histogram gradient boosting.
  quick: true
  argmax: true
  takes_categories: categorical_features
  inner_validation: early_stopping
  rounds: max_iter
  auto: [min_samples_leaf]  # 20, or an eighth of fewer than 160 rows
  space:
    max_iter: [50, 100, 200, 400]
    learning_rate: [0.03, 0.1]
    max_leaf_nodes: [7, 31]
