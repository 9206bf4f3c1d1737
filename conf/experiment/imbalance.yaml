# @package _global_
defaults:
  - override /metric: f1
_meta_:
  about: Ways to handle a rare class, each with and without a tuned threshold.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: logistic,gradient_boosting
      resampling: none,class_weight,oversample,undersample,smote
      threshold: none,tuned
