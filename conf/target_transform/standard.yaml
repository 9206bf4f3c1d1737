_target_: sklearn.preprocessing.StandardScaler
_meta_:
  about: Fit the target at mean 0 and spread 1.
