# @package _global_
_meta_:
  about: Linear and boosted models of one quantile, by pinball loss. metric.quantile changes it.
defaults:
  - override /metric: pinball
metric:
  quantile: 0.9
sweep:
  model:
    - baseline
    - {use: quantile, quantile: "${metric.quantile}"}
    - {use: gradient_boosting, loss: quantile, quantile: "${metric.quantile}"}
    - {use: lightgbm, objective: quantile, alpha: "${metric.quantile}"}
    - {use: xgboost, objective: "reg:quantileerror", quantile_alpha: "${metric.quantile}"}
