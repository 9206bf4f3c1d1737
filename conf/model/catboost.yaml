_target_:
  classification: catboost.CatBoostClassifier
  regression: catboost.CatBoostRegressor
n_estimators: 300
learning_rate: 0.1
max_depth: 6
max_bin: 64
# Left unset, these two would change at 200 rounds, and one fit could not serve every number.
leaf_estimation_iterations: 1
max_ctr_complexity: 1
thread_count: 1
verbose: false
allow_writing_files: false
_meta_:
  about: CatBoost's gradient boosting.
  quick: true
  extra: boost
  argmax: true
  dense: true
  takes_categories: cat_features
  rounds: n_estimators
  space:
    n_estimators: [100, 200, 400, 800]
    learning_rate: [0.03, 0.1]
    max_depth: [4, 6]
