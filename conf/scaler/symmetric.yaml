_target_: sklearn.preprocessing.MinMaxScaler
feature_range: [-1, 1]
_meta_:
  about: Map the training range to [-1, 1].
  input: array
