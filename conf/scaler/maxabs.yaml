_target_: sklearn.preprocessing.MaxAbsScaler
_meta_:
  about: Divide by the largest absolute value.
  input: array
