_target_: imblearn.over_sampling.SMOTE
k_neighbors: 5
sampling_strategy: auto
_meta_:
  about: Make rows between neighbours of the rarer classes (SMOTE, SMOTENC or SMOTEN).
  rows: synthetic
  neighbours: k_neighbors
