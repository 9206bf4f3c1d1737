_target_: runner.models.Dbscan
eps: 0.5
min_samples: 5
metric: euclidean
_meta_:
  about: Dense regions of any shape; rows outside them are noise.
  tasks: [clustering]
  space:
    eps: [0.1, 0.2, 0.3, 0.5, 0.8, 1.2, 2.0, 3.0]
    min_samples: [5, 10]
