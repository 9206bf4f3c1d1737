_target_:
  classification: sklearn.neural_network.MLPClassifier
  regression: sklearn.neural_network.MLPRegressor
hidden_layer_sizes: [100]
alpha: 0.0001
learning_rate_init: 0.001
max_iter: 500
_meta_:
  about: A multilayer perceptron. It needs scaled columns.
  quick: true
  argmax: true
  inner_validation: early_stopping
  scale_target: true
  space:
    hidden_layer_sizes: [[16], [100], [64, 32]]
    alpha: [0.001, 0.1, 3.0]
