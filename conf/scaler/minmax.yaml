_target_: sklearn.preprocessing.MinMaxScaler
feature_range: [0, 1]
_meta_:
  about: Map the training range to [0, 1].
  input: array
