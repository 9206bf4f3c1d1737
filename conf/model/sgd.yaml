_target_:
  classification: sklearn.linear_model.SGDClassifier
  regression: sklearn.linear_model.SGDRegressor
alpha: 0.0001
penalty: l2
learning_rate: adaptive
_meta_:
  about: A linear model fitted by stochastic gradient descent. It needs scaled columns.
  quick: true
  inner_validation: early_stopping
  scale_target: true
  target_units: [epsilon]
  auto: [epsilon]
  params:
    classification: {loss: log_loss, eta0: 0.01}
    regression: {loss: squared_error, eta0: 0.001}
  space:
    alpha: [0.00001, 0.0001, 0.001, 0.01, 0.1]
    penalty: [l2, elasticnet]
