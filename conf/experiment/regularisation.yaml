# @package _global_
_meta_:
  about: The strength of the penalty, for ridge, lasso, elastic net and logistic regression.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: ridge,lasso,elastic_net,logistic
      model.alpha: 0.001,0.01,0.1,1.0,10.0,100.0,1000.0
      model.C: 0.001,0.01,0.1,1.0,10.0,100.0,1000.0
