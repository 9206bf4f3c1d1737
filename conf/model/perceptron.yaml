_target_: sklearn.linear_model.Perceptron
penalty: null
alpha: 0.0001
max_iter: 1000
_meta_:
  about: Rosenblatt's perceptron, which moves only on a wrong label.
  quick: true
  tasks: [classification]
  inner_validation: early_stopping
  space:
    penalty: [l2, l1]
    alpha: [0.00001, 0.0001, 0.001]
