_target_:
  classification: xgboost.XGBClassifier
  regression: xgboost.XGBRegressor
n_estimators: 100
learning_rate: 0.3
max_depth: 6
n_jobs: 1
verbosity: 0
_meta_:
  about: XGBoost's gradient boosting.
  quick: true
  extra: boost
  argmax: true
  dense: true  # it would take a sparse matrix's zeros for missing values
  takes_categories: feature_types
  rounds: n_estimators
  space:
    n_estimators: [50, 100, 200, 400]
    learning_rate: [0.03, 0.1, 0.3]
    max_depth: [3, 6]
