# @package _global_
defaults:
  - override /search: auto
  - override /validation: auto
_meta_:
  about: The best model within search.seconds, blended from strong, unlike candidates.
blend: true
prefer_blend: true  # the best single score is the luckiest of many
holdout: 0  # the corrected score is the estimate, and every row helps to choose
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      # The candidates of each are listed in search/auto.yaml.
      model: lightgbm,catboost,gradient_boosting,gaussian_process,mlp_ensemble,extra_trees,logistic,lda,ridge,glm,svm
