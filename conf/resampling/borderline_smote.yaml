_target_: imblearn.over_sampling.BorderlineSMOTE
k_neighbors: 5
m_neighbors: 10
sampling_strategy: auto
_meta_:
  about: SMOTE from the rows that lie on the border with other classes.
  rows: synthetic
  neighbours: k_neighbors
