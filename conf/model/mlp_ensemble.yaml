_target_:
  classification: runner.models.MlpEnsembleClassifier
  regression: runner.models.MlpEnsembleRegressor
networks: 3
hidden_layer_sizes: [64, 64]
steps: 400
batch_size: 128
learning_rate: 0.005
dropout: 0.1
weight_decay: 0.1
sparsity: 0.03  # shrinks the weights of the columns, so that useless ones drop out
_meta_:
  about: The mean of a few small multilayer perceptrons. It needs scaled columns.
  argmax: true
  scale_target: true
  rounds: steps
  space:
    steps: [100, 200, 400, 800, 1600]
    sparsity: [0.01, 0.1]
