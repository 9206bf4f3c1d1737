_target_: imblearn.over_sampling.ADASYN
n_neighbors: 5
sampling_strategy: auto
_meta_:
  about: Make rows of the rarer classes, most of them where other classes are near.
  rows: synthetic
  neighbours: n_neighbors
