_target_: sklearn.preprocessing.StandardScaler
_meta_:
  about: Centre on the mean and divide by the standard deviation.
  input: array
