_target_: imblearn.under_sampling.NearMiss
version: 1
n_neighbors: 3
sampling_strategy: auto
_meta_:
  about: Of the commoner classes, keep the rows nearest to the rarest one.
  rows: dropped
  neighbours: n_neighbors
