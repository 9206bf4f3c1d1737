_target_: sklearn.preprocessing.RobustScaler
_meta_:
  about: Centre on the median and divide by the interquartile range.
  input: array
