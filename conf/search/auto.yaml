_target_: runner.search.AutoSearch
seconds: 60   # for the whole command, from its start to the report
trials: null  # the most entries to try, and variants of them
tried: null   # a finished run records them here, so that it can be repeated
_meta_:
  about: A list of strong, unlike candidates, then variants of the best, within a time budget.
  lists: true

# In the order of trying. Beside its steps, an entry may have:
#   when     the tables and metrics that it is for
#   sweep    values that are all tried
#   rounds   the best number on a usual table; checkpoints around it are scored
#   fastest  the highest learning rate to which it may go, to save rounds
#   around   values to draw from, once the list is done and if it is among the best
#   share    of the time that is left, if not an eighth
#   cost     a first guess at the seconds of one fit, or of 1,000 rounds
candidates:
  # Boosters grow a tree for each class, so with many classes others come first.
  forest: &forest
    model: &forest_model {use: extra_trees, n_estimators: 100, max_features: 0.4}
    imputer: &marked {use: median, add_indicator: true}
    scaler: none
    encoder: ordinal
    around:
      model.max_features: [0.2, 0.6, 1.0]
      model.min_samples_leaf: [1, 2, 5]
    cost: {seconds: 0.05, per_million_cells: 2.5, class_power: 0.1}
    when: {min_classes: 8, max_classes: 100, max_rows: 3000}

  spline_network:
    model: {use: mlp_ensemble, sparsity: 0.1}
    features:
      - dates
      - {use: splines, n_knots: 5, degree: 1, knots: quantile, extrapolation: constant}
    imputer: *marked
    scaler: none
    encoder: &few_levels {use: onehot, max_categories: 48}
    rounds: 300
    around: &networks
      model.hidden_layer_sizes: [[32], [32, 32], [64, 64], [48, 48, 48]]
      model.networks: [6]
      model.sparsity: [0.05, 0.15, 0.4]
      model.dropout: [0.0, 0.1, 0.25]
    share: 0.2
    cost: {seconds: 0.55, per_million_cells: 0.1, class_power: 0.1}
    when: {min_classes: 8, max_cells: 2.0e+6}

  class_network:
    model: {use: mlp_ensemble, networks: 2, hidden_layer_sizes: [128, 128], batch_size: 256}
    imputer: *marked
    encoder: *few_levels
    rounds: 300
    around: *networks
    share: 0.25
    cost: {seconds: 1.2, per_million_cells: 0.05, class_power: 0.1}
    when: {min_classes: 8, min_rows: 3001, max_cells: 5.0e+7}

  shallow: &shallow
    model: &shallow_model
      use: lightgbm
      learning_rate: 0.03
      num_leaves: 6
      min_child_samples: 10
      colsample_bytree: 0.3
      subsample: 0.8
      min_data_per_group: 10
      cat_smooth: 20
    imputer: none
    scaler: none
    encoder: native
    rounds: 400
    fastest: 0.2
    around:
      model.num_leaves: [3, 4, 8, 12, 16]
      model.min_child_samples: [3, 10, 30]
      model.colsample_bytree: [0.15, 0.3, 0.6]
      model.reg_lambda: [0.0, 3.0, 20.0]
    cost: {seconds: 0.1, per_million_cells: 0.8, class_power: 0.8}
    when: {max_rows: 19999}

  deep: &deep
    <<: *shallow
    model: &deep_model
      <<: *shallow_model
      num_leaves: 63
      min_child_samples: 20
      colsample_bytree: 0.7
      reg_lambda: 3.0
      min_data_per_group: 50
    rounds: 200
    around:
      model.num_leaves: [31, 127, 255]
      model.min_child_samples: [5, 20, 100]
      model.colsample_bytree: [0.4, 0.6, 0.9]
    cost: {seconds: 1.3, per_million_cells: 1.2, class_power: 1}
    when: {min_rows: 20000}

  shallow_core: &shallow_core
    <<: *shallow
    model: &core_model
      use: gradient_boosting
      learning_rate: 0.05
      max_leaf_nodes: 6
      min_samples_leaf: 10
      max_features: 0.3
    rounds: 200
    around:
      model.max_leaf_nodes: [3, 4, 8, 12, 16]
      model.min_samples_leaf: [3, 10, 30]
      model.max_features: [0.15, 0.3, 0.6]
      model.l2_regularization: [0.0, 3.0, 20.0]
    cost: {seconds: 0.4, per_million_cells: 2.0, class_power: 1}
    when: {max_rows: 19999, without: lightgbm}

  deep_core:
    <<: *shallow_core
    model: {<<: *core_model, max_leaf_nodes: 63, min_samples_leaf: 20, l2_regularization: 3.0}
    rounds: 120
    around:
      model.max_leaf_nodes: [31, 127, 255]
      model.min_samples_leaf: [5, 20, 100]
      model.max_features: [0.2, 0.5, 1.0]
    cost: {seconds: 2.5, per_million_cells: 2.5, class_power: 1}
    when: {min_rows: 20000, without: lightgbm}

  discriminant:
    model: {use: lda, solver: lsqr, shrinkage: 0.001}
    imputer: *marked
    encoder: &lumped {use: onehot, max_categories: 100}
    cost: {seconds: 0.02, per_million_cells: 0.1, class_power: 0}
    when: {min_classes: 3, max_cells: 2.0e+7}

  # The blend takes its rule from this one, and tunes a threshold of its own.
  thresholded:
    model: {use: logistic, C: 0.1, tol: 0.003}
    encoder: {use: onehot, max_categories: 16}
    threshold: tuned
    share: 0.25
    cost: {seconds: 0.01, per_million_cells: 0.03}
    when: {min_classes: 2, max_classes: 2, scores_labels: true}

  balanced:
    <<: *shallow
    model: {<<: *shallow_model, num_leaves: 12}
    resampling: class_weight
    when: {min_classes: 3, metrics: [balanced_accuracy, mean_class_error, gmean, recall, f1]}

  median:
    <<: *shallow
    model: {<<: *shallow_model, objective: l1, num_leaves: 16, colsample_bytree: 0.5}
    cost: {seconds: 0.4, per_million_cells: 2.0}
    when: {metrics: [mae, mape, huber]}

  relative:
    <<: *shallow
    model: {<<: *shallow_model, num_leaves: 12, colsample_bytree: 0.5}
    target_transform: log1p
    when: {metrics: [rmsle, mape]}

  linear: &linear
    model: logistic
    imputer: *marked
    encoder: *lumped
    sweep: {model.C: [0.03, 0.3]}
    cost: {seconds: 0.005, per_million_cells: 0.1}
    when: {task: classification, max_cells: 3.0e+6}

  least_squares: &least_squares
    <<: *linear
    model: ridge
    sweep: {model.alpha: [3.0, 100.0]}
    cost: {seconds: 0.002, per_million_cells: 0.03}
    when: {task: regression}

  words: &words
    <<: *linear
    features: {use: tfidf, max_features: 5000, ngram_range: [1, 2], min_df: 2}
    sweep: {model.C: [1.0, 10.0]}
    cost: {seconds: 0.05, per_million_cells: 1.5}
    when: {task: classification, text: true}

  word_weights:
    <<: *words
    model: ridge
    sweep: {model.alpha: [0.5, 3.0]}
    when: {task: regression, text: true}

  # Gaussian processes are smooth where trees take steps. This one sees ranks, and each level's mean.
  ranked_process: &ranked_process
    model: gaussian_process
    imputer: *marked
    transform: quantile
    scaler: none
    encoder: target
    around:
      model.smooth: [true, false]
      model.pieces: [4, 8, 16]
      model.steps: [15, 30, 50]
      model.batch_size: [200, 300, 450]
    cost: &process_cost
      seconds: 0.13
      per_numeric_column: 0.003
      per_million_cells: 0.9
      per_million_rows: 35
      class_power: 0.3
    when: {max_rows: 50000, max_columns: 300, max_classes: 7}

  log_process: &log_process
    <<: *ranked_process
    transform: none
    encoder: *few_levels
    target_transform: log
    cost: {<<: *process_cost, per_million_cells: 1.2}
    when: {skewed: positive, max_rows: 50000, max_columns: 300}

  # With thousands of rows, trees gain from seeing every column, and from a slope in each leaf.
  sloped: &sloped
    <<: *shallow
    model: &sloped_model
      use: lightgbm
      learning_rate: 0.03
      num_leaves: 24
      linear_tree: true
      linear_lambda: 10
      colsample_bynode: 0.6
    imputer: *marked
    scaler: standard
    encoder: ordinal
    rounds: 200
    around:
      model.num_leaves: [8, 16, 32, 64]
      model.min_child_samples: [10, 20, 50]
      model.linear_lambda: [1, 10, 100]
      model.colsample_bynode: [0.3, 0.6, 1.0]
    cost: {seconds: 0.5, per_million_cells: 1.8, class_power: 1}
    when: {min_rows: 1500, max_classes: 7, max_cells: 1.0e+7}

  log_leaves:
    <<: *sloped
    target_transform: log
    when: {skewed: positive, min_rows: 1500, max_cells: 1.0e+7}

  process: &process
    <<: *log_process
    target_transform: none
    when: {task: regression, max_rows: 50000, max_columns: 300}

  gentle_process:
    <<: *process
    model: {use: gaussian_process, steps: 12, pieces: 4}
    transform: quantile
    cost: {seconds: 0.07, per_numeric_column: 0.001, per_million_cells: 0.6, per_million_rows: 20, class_power: 0.2}
    when: {task: classification, max_rows: 19999, max_columns: 300, max_classes: 100}

  deep_amounts:
    <<: *deep
    model: {<<: *deep_model, objective: tweedie, tweedie_variance_power: 1.3, num_leaves: 48}
    share: 0.2
    cost: {seconds: 1.3, per_million_cells: 1.4}
    when: {min_rows: 20000, skewed: not_negative}

  deeper:
    <<: *deep
    model: {<<: *deep_model, num_leaves: 255, colsample_bytree: 0.5, reg_lambda: 10.0}
    encoder: ordinal
    rounds: 120
    share: 0.3
    cost: {seconds: 2.0, per_million_cells: 1.5, class_power: 1}
    when: {min_rows: 100000}

  # Its splines make a dozen columns of each number, and let it learn sharp turns as trees do.
  curved_network:
    model: &plain_network
      use: mlp_ensemble
      networks: 2
      batch_size: 256
      learning_rate: 0.01
      dropout: 0.0
      sparsity: 0.04
    features:
      - dates
      - {use: splines, n_knots: 12, degree: 1, knots: quantile, extrapolation: constant}
    imputer: *marked
    scaler: none
    encoder: *few_levels
    rounds: 220
    around: &plain_networks
      model.hidden_layer_sizes: [[64, 64], [128, 64], [64, 64, 64]]
      model.networks: [4]
      model.sparsity: [0.01, 0.03, 0.06]
      model.dropout: [0.0, 0.1]
    cost: {seconds: 0.7, per_million_cells: 0.2, class_power: 0.1}
    when: {min_rows: 5000, max_rows: 100000, max_numbers: 30, max_classes: 7, max_cells: 2.0e+7}

  medium:
    <<: *shallow
    model: {use: lightgbm, learning_rate: 0.03, num_leaves: 32, min_child_samples: 10, reg_lambda: 3.0, colsample_bynode: 0.5}
    encoder: ordinal
    rounds: 200
    around:
      model.num_leaves: [16, 24, 48, 64]
      model.min_child_samples: [3, 10, 30]
      model.colsample_bynode: [0.2, 0.4, 0.7]
    cost: {seconds: 0.4, per_million_cells: 1.5, class_power: 0.8}
    when: {min_rows: 3000}

  # These two seldom fit into less than a minute.
  large_process: &large_process
    <<: *ranked_process
    model: {use: gaussian_process, centres: 2000, pieces: 16, steps: 60, batch_size: 450}
    around: {}
    cost: {seconds: 1.3, per_numeric_column: 0.012, per_million_cells: 3.0, per_million_rows: 170}
    when: {task: regression, min_rows: 3000, max_rows: 50000, max_columns: 300}

  large_log_process:
    <<: *large_process
    target_transform: log
    when: {skewed: positive, min_rows: 3000, max_rows: 50000, max_columns: 300}

  deep_network: &deep_network
    model: {<<: *plain_network, hidden_layer_sizes: [64, 64, 64], sparsity: 0.02}
    imputer: *marked
    encoder: *few_levels
    rounds: 280
    around: *plain_networks
    cost: {seconds: 0.75, per_million_cells: 0.1, class_power: 0.1}
    when: {min_rows: 5000, max_cells: 2.0e+7}

  deep_log_network:
    <<: *deep_network
    target_transform: log
    when: {skewed: positive, min_rows: 5000, max_cells: 2.0e+7}

  sparse_network: &network
    model:
      use: mlp_ensemble
      hidden_layer_sizes: [32, 32]
      batch_size: 256
      learning_rate: 0.01
      dropout: 0.0
      sparsity: 0.25
    imputer: *marked
    encoder: *few_levels
    rounds: 110
    around: *networks
    cost: {seconds: 0.4, per_million_cells: 0.1, class_power: 0.1}
    when: {max_cells: 2.0e+7}

  ranked_log_process:
    <<: *ranked_process
    target_transform: log
    when: {skewed: positive, max_rows: 19999, max_columns: 300}

  depthwise: &catboost
    <<: *shallow
    model: &catboost_model
      use: catboost
      learning_rate: 0.045
      max_depth: 5
      grow_policy: Depthwise
      min_data_in_leaf: 3
      random_strength: 2
      rsm: 0.3
      one_hot_max_size: 16
    rounds: 300
    around:
      model.max_depth: [3, 4, 6, 7]
      model.l2_leaf_reg: [1, 3, 10]
      model.random_strength: [0.5, 2, 5]
      model.rsm: [0.2, 0.4, 0.8]
    cost: {seconds: 0.25, per_million_cells: 3.5, class_power: 0.9}
    when: {max_rows: 4999}

  deep_symmetric:
    <<: *catboost
    model: {use: catboost, learning_rate: 0.045, max_depth: 8, one_hot_max_size: 255, max_bin: 128}
    rounds: 250
    around:
      model.max_depth: [6, 7, 9]
      model.l2_leaf_reg: [1, 3, 10]
      model.rsm: [0.5, 1.0]
    cost: {seconds: 1.5, per_million_cells: 4.0, class_power: 0.9}
    when: {min_rows: 5000, max_numbers: 100}

  random_splits:
    <<: *forest
    when: {max_classes: 7, max_rows: 5000}

  coarse_splits:
    <<: *forest
    model: {<<: *forest_model, min_samples_leaf: 5}
    around: {}
    cost: {seconds: 0.05, per_million_cells: 1.6, class_power: 0.1}
    when: {max_classes: 20, min_rows: 5001, max_rows: 40000}

  linear_rough:
    <<: *linear
    model: {use: logistic, tol: 0.001}
    sweep: {}
    when: {task: classification, min_cells: 3.0e+6}

  splines: &splines
    <<: *linear
    features: &curves
      - dates
      - {use: splines, n_knots: 4, degree: 2, knots: quantile, extrapolation: constant}
    scaler: none
    sweep: {model.C: [0.1, 0.5]}
    cost: {seconds: 0.02, per_million_cells: 0.3}
    when: {task: classification, max_classes: 2, max_cells: 1.0e+7}

  additive: &additive
    <<: *splines
    model: ridge
    sweep: {model.alpha: [0.5, 5.0]}
    cost: {seconds: 0.005, per_million_cells: 0.1}
    when: {task: regression, max_cells: 1.0e+7}

  multiplicative:
    <<: *additive
    target_transform: log
    when: {skewed: positive, max_cells: 1.0e+7}

  amounts:
    <<: *shallow
    model: {<<: *shallow_model, objective: tweedie, tweedie_variance_power: 1.3, min_child_samples: 5}
    encoder: *lumped
    cost: {seconds: 0.15, per_million_cells: 1.0}
    when: {max_rows: 19999, skewed: not_negative}

  log_network:
    <<: *network
    model: {use: mlp_ensemble, sparsity: 0.1}
    target_transform: log
    rounds: 160
    cost: {seconds: 0.45, per_million_cells: 0.1}
    when: {skewed: positive, max_rows: 4999, max_cells: 2.0e+7}

  shallow_random:
    <<: *shallow
    model: {<<: *shallow_model, extra_trees: true, learning_rate: 0.045, colsample_bytree: 0.5, min_child_samples: 5}
    rounds: 350
    when: {max_rows: 19999}

  target_statistics:
    <<: *catboost
    model: {use: catboost, learning_rate: 0.045, max_depth: 5, rsm: 0.3, one_hot_max_size: 4, max_bin: 32}
    rounds: 400
    cost: {seconds: 0.15, per_million_cells: 3.0, class_power: 0.9}
    when: {min_levels: 5}

  ranked_network:
    <<: *network
    model: {use: mlp_ensemble, hidden_layer_sizes: [128], networks: 4, dropout: 0.25, sparsity: 0.3}
    transform: {use: quantile, output_distribution: normal}
    rounds: 200
    cost: {seconds: 0.5, per_million_cells: 0.1, class_power: 0.1}

  kernel:
    model: {use: svm, C: 3sd, gamma: 0.01}
    imputer: *marked
    encoder: *lumped
    around:
      model.C: [1sd, 3sd, 10sd]
      model.gamma: [0.003, 0.01, 0.03]
    cost: {seconds: 0.02, per_million_cells: 1.5}
    when: {task: regression, max_rows: 4000}

  level_means:
    <<: *shallow
    model: {<<: *shallow_model, num_leaves: 16, colsample_bytree: 0.5}
    encoder: target
    rounds: 250
    cost: {seconds: 0.25, per_million_cells: 1.2, class_power: 1.2}
    when: {min_levels: 20, max_classes: 10}

  symmetric:
    <<: *catboost
    model: {use: catboost, learning_rate: 0.045, max_depth: 6, rsm: 0.3, one_hot_max_size: 64}
    rounds: 400
    cost: {seconds: 0.25, per_million_cells: 1.5, class_power: 0.9}

  medium_random:
    <<: *shallow
    model: {use: lightgbm, learning_rate: 0.03, num_leaves: 24, extra_trees: true, colsample_bytree: 0.5, min_child_samples: 5}
    encoder: *lumped
    rounds: 250
    around:
      model.num_leaves: [12, 48, 96]
      model.colsample_bytree: [0.3, 0.6, 1.0]
    cost: {seconds: 0.25, per_million_cells: 1.6, class_power: 0.8}
    when: {max_rows: 4999}

  medium_core:
    <<: *shallow_core
    model: {<<: *core_model, max_leaf_nodes: 24, l2_regularization: 3.0}
    encoder: ordinal
    rounds: 120
    cost: {seconds: 1.2, per_million_cells: 3.0, class_power: 1}
    when: {without: lightgbm}

  linear_leaves:
    <<: *shallow
    model: {use: lightgbm, learning_rate: 0.045, num_leaves: 6, linear_tree: true, linear_lambda: 10, extra_trees: true, colsample_bytree: 0.4}
    imputer: *marked
    scaler: standard
    encoder: *lumped
    rounds: 300
    cost: {seconds: 0.15, per_million_cells: 1.4, class_power: 1}
    when: {max_cells: 1.0e+7}

  reshaped:
    <<: *linear
    transform: yeo_johnson
    sweep: {model.C: [0.03, 0.3]}
    cost: {seconds: 0.04, per_million_cells: 0.8}
    when: {task: classification, max_rows: 19999}

  log_link:
    <<: *least_squares
    model: {use: glm, family: poisson}
    transform: quantile
    sweep: {model.alpha: [100.0]}
    cost: {seconds: 0.01, per_million_cells: 0.2}
    when: {skewed: not_negative, max_cells: 5.0e+6}

  network:
    <<: *network
    model: mlp_ensemble
    transform: quantile
    rounds: 130
    cost: {seconds: 0.45, per_million_cells: 0.1, class_power: 0.1}

  stumps:
    <<: *shallow
    model: {use: lightgbm, learning_rate: 0.06, num_leaves: 3, colsample_bytree: 0.3, subsample: 0.5, min_child_samples: 3}
    encoder: *lumped
    rounds: 300
    when: {max_rows: 19999, max_classes: 10}

  ordered:
    <<: *catboost
    model: {use: catboost, learning_rate: 0.045, max_depth: 4, rsm: 0.3, one_hot_max_size: 16, boosting_type: Ordered}
    rounds: 400
    cost: {seconds: 0.5, per_million_cells: 6.0}
    when: {min_classes: 2, max_classes: 2, max_rows: 4999}

  small_forest:
    <<: *forest
    model: {<<: *forest_model, n_estimators: 150, min_samples_leaf: 2}
    transform: quantile
    encoder: *few_levels
    cost: {seconds: 0.1, per_million_cells: 4.0, class_power: 0.1}
    when: {max_classes: 7, max_rows: 4999}
