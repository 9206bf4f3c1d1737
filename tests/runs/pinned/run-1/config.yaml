format: 1
tracker:
  name: none
  _meta_:
    about: Keep results in the run's folder only.
    name: none
executor:
  _target_: runner.engine.executors.local.LocalExecutor
  workers: null
  timeout: null
  _meta_:
    about: Worker processes on this machine.
    name: local
search:
  _target_: runner.engine.search.grid.Grid
  _meta_:
    about: Every candidate on every fold.
    name: grid
diagnostics:
  name: none
  _meta_:
    about: No diagnostic columns in the results.
    name: none
validation:
  outer: null
  _target_: runner.data.splits.splitters.KFold
  folds: 3
  repeats: 1
  shuffle: true
  stratify: true
  _meta_:
    about: K folds, shuffled and stratified.
    name: kfold
metric:
  _target_: runner.stats.metrics.classification.roc_auc
  _meta_:
    about: The area under the ROC curve; one against the rest for several classes.
    tasks:
    - classification
    better: higher
    needs: scores
    undefined: a class is absent from a fold
    name: roc_auc
dataset:
  path: data.parquet
  target: y
  task: classification
  positive: null
  columns: null
  drop: null
  query: null
  deduplicate: null
  types: null
  levels: null
  id: null
  group: null
  time: null
  coordinates: null
  weight: null
  missing: null
  sheet: null
  encoding: null
  separator: null
  decimal: null
  date_format: null
  _meta_:
    about: 'Your own table: CSV, TSV, Excel, Parquet or JSON Lines (set dataset.path)'
    tasks:
    - classification
    - regression
    - clustering
    name: file
  name: file
steps:
- filter
- features
- imputer
- outliers
- transform
- scaler
- reducer
- encoder
- resampling
- selector
- model
metrics:
- _target_: runner.stats.metrics.classification.accuracy
  _meta_:
    about: The share of rows labelled correctly.
    tasks:
    - classification
    better: higher
    name: accuracy
- _target_: runner.stats.metrics.classification.balanced_accuracy
  _meta_:
    about: The mean of the classes' recalls.
    tasks:
    - classification
    better: higher
    undefined: a class is absent from a fold
    name: balanced_accuracy
- _target_: runner.stats.metrics.classification.f1
  _meta_:
    about: The harmonic mean of precision and recall.
    tasks:
    - classification
    better: higher
    undefined: a class is absent from a fold
    name: f1
- _target_: runner.stats.metrics.classification.precision
  _meta_:
    about: Of the rows called positive, the share that are.
    tasks:
    - classification
    better: higher
    undefined: a class was never predicted in a fold
    name: precision
- _target_: runner.stats.metrics.classification.recall
  _meta_:
    about: Of the positive rows, the share that are found.
    tasks:
    - classification
    better: higher
    undefined: a class is absent from a fold
    name: recall
- _target_: runner.stats.metrics.classification.average_precision
  _meta_:
    about: The area under the precision-recall curve.
    tasks:
    - classification
    better: higher
    needs: scores
    undefined: a class is absent from a fold
    name: average_precision
- _target_: runner.stats.metrics.classification.log_loss
  _meta_:
    about: The mean negative log probability of the true class.
    tasks:
    - classification
    better: lower
    needs: probabilities
    name: log_loss
costs:
  false_positive: null
  false_negative: null
tune: false
holdout: 0.2
seed: 0
refit: true
report: false
explain: []
figures:
- svg
output_dir: null
filter:
  _meta_:
    about: Leave this step out.
    name: none
features:
  _meta_:
    about: Leave this step out.
    name: none
imputer:
  _target_: sklearn.impute.SimpleImputer
  strategy: median
  add_indicator: false
  _meta_:
    about: Fill numbers with their median, and categories with their mode.
    input: array
    categories: most_frequent
    name: median
outliers:
  _meta_:
    about: Leave this step out.
    name: none
transform:
  _meta_:
    about: Leave this step out.
    name: none
scaler:
  _target_: sklearn.preprocessing.StandardScaler
  _meta_:
    about: Centre on the mean and divide by the standard deviation.
    input: array
    name: standard
reducer:
  _meta_:
    about: Leave this step out.
    name: none
encoder:
  _target_: runner.steps.preprocessing.encoders.OneHot
  min_frequency: null
  max_categories: null
  _meta_:
    about: An indicator column for every level.
    input: array
    supervised: false
    name: onehot
options:
  resampling:
    none:
      _meta_:
        about: Leave this step out.
        name: none
    smote:
      _target_: imblearn.over_sampling.SMOTE
      k_neighbors: 5
      sampling_strategy: auto
      _meta_:
        about: Make rows between neighbours of the rarer classes (SMOTE, SMOTENC or SMOTEN).
        rows: synthetic
        neighbours: k_neighbors
        name: smote
  model:
    logistic:
      _target_: sklearn.linear_model.LogisticRegression
      C: 1.0
      max_iter: 1000
      _meta_:
        about: Logistic regression with an L2 penalty; l1_ratio with solver=saga mixes in L1.
        tasks:
        - classification
        space:
          C:
          - 0.001
          - 0.01
          - 0.1
          - 1.0
          - 10.0
          - 100.0
        name: logistic
    knn:
      _target_:
        classification: sklearn.neighbors.KNeighborsClassifier
        regression: sklearn.neighbors.KNeighborsRegressor
      n_neighbors: 5
      weights: uniform
      _meta_:
        about: The vote or mean of the nearest training rows.
        argmax: true
        space:
          n_neighbors:
          - 3
          - 5
          - 9
          - 15
          - 25
          weights:
          - uniform
          - distance
        name: knn
    lasso:
      _target_: sklearn.linear_model.Lasso
      alpha: 1.0
      max_iter: 5000
      _meta_:
        about: Least squares with an L1 penalty, which drops predictors.
        tasks:
        - regression
        space:
          alpha:
          - 0.0001
          - 0.001
          - 0.01
          - 0.1
          - 1.0
          - 10.0
          - 100.0
        name: lasso
selector:
  _meta_:
    about: Leave this step out.
    name: none
target_transform:
  _meta_:
    about: Leave this step out.
    name: none
calibration:
  _meta_:
    about: Leave this step out.
    name: none
threshold:
  _meta_:
    about: Leave this step out.
    name: none
fixed: []
sweep:
  model:
  - logistic
  - knn
  - lasso
  model.C:
  - 0.1
  - 1.0
  resampling:
  - none
  - smote
