# @package _global_
_meta_:
  about: Transforms, scalers and encoders, under a linear model and nearest neighbours.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: ridge,knn
      transform: none,yeo_johnson
      scaler: none,standard,minmax,robust
      encoder: onehot,ordinal,target
