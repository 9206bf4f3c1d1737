_target_: runner.preprocessing.SmoteThenClean
k_neighbors: 5
sampling_strategy: auto
cleaner: {_target_: imblearn.under_sampling.TomekLinks, sampling_strategy: all}
_meta_:
  about: SMOTE, then drop the pairs of nearest neighbours whose classes differ.
  rows: synthetic
  neighbours: k_neighbors
