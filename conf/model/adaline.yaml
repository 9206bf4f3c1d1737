_target_: sklearn.linear_model.SGDClassifier
loss: squared_error
penalty: null
learning_rate: adaptive
eta0: 0.001
max_iter: 1000
_meta_:
  about: Widrow and Hoff's linear neuron, by gradient descent on the squared error.
  quick: true
  tasks: [classification]
  inner_validation: early_stopping
  space:
    eta0: [0.0001, 0.0003, 0.001, 0.003]
