# The root config of a run. `runner list` shows each group's options.
defaults:
  - _dataset
  - dataset: breast_cancer
  # The pipeline
  - filter: none
  - features: none
  - imputer: median
  - outliers: none
  - transform: none
  - scaler: standard
  - reducer: none
  - encoder: onehot
  - resampling: none
  - selector: none
  - model: random_forest
  # Around the whole pipeline
  - target_transform: none
  - calibration: none
  - threshold: none
  # The run
  - metric: auto
  - validation: kfold
  - diagnostics: none
  - search: grid
  - executor: local
  - tracker: none
  - _self_

# The order of the pipeline's groups. The model comes last.
steps: [filter, features, imputer, outliers, transform, scaler, reducer, encoder, resampling, selector, model]

validation:
  outer: null      # folds of nested validation, which scores the whole search
  split_copies: null  # true lets duplicate rows fall on both sides of a split
metrics: null      # further metrics to report; null reports the task's usual ones
costs:             # the price of each error, for metric=cost and threshold=cost
  false_positive: null
  false_negative: null
tune: false        # sweep each model's own search space, for the parameters left unset
exclude: null      # combinations to leave out of a sweep, as [{model: knn, scaler: none}]
pair: null         # swept keys whose values go together by position, as [model, scaler]
blend: null        # true adds a weighted average of the candidates; a number limits its members
blend_without: null  # ids of candidates to keep out of the blend
prefer_blend: null   # true ranks the blend first, unless a single candidate is clearly ahead
holdout: 0.2       # a share of rows, 0 for none, or the path of a test file
seed: 0            # seeds the folds, and is every step's random_state unless that is set
refit: all         # test the winner on the holdout, then train it on all rows; true saves the tested fit
report: true       # write report.html and figures/
explain: []        # further fits for the report: train_scores, learning_curve, importance, partial_dependence
figures: [svg]     # the formats under figures/: svg, pdf, png
name: null         # any text; commands take it in place of the run's folder
note: null         # any text, which `runner runs` shows
output_dir: null   # null makes outputs/DATE/TIME
