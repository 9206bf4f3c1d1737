# @package _global_
_meta_:
  about: The main kinds of model against a baseline. Add tune=true to tune each.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: baseline,linear,logistic,ridge,knn,tree,random_forest,extra_trees,gradient_boosting
