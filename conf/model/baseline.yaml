_target_:
  classification: sklearn.dummy.DummyClassifier
  regression: sklearn.dummy.DummyRegressor
_meta_:
  about: Ignore the predictors, and give the mean or the class shares.
  quick: true
  takes_missing: true
