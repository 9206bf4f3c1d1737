_target_: runner.preprocessing.SmoteThenClean
k_neighbors: 5
sampling_strategy: auto
cleaner: {_target_: imblearn.under_sampling.EditedNearestNeighbours, sampling_strategy: all}
_meta_:
  about: SMOTE, then drop the rows that have another class among their three neighbours.
  rows: synthetic
  neighbours: k_neighbors
