_target_:
  classification: lightgbm.LGBMClassifier
  regression: lightgbm.LGBMRegressor
n_estimators: 100
learning_rate: 0.1
num_leaves: 31
subsample_freq: 1  # at 0, subsample would have no effect
n_jobs: 1
verbosity: -1
deterministic: true
force_col_wise: true  # otherwise it times two methods, and takes the faster
_meta_:
  about: LightGBM's gradient boosting.
  quick: true
  extra: boost
  argmax: true
  shares_names: true
  takes_categories: categorical_feature
  rounds: n_estimators
  auto: [min_child_samples]  # 20, or an eighth of fewer than 160 rows
  space:
    n_estimators: [50, 100, 200, 400]
    learning_rate: [0.03, 0.1]
    num_leaves: [7, 31]
