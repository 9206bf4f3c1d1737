_target_:
  classification: runner.models.RecurrentClassifier
  regression: runner.models.RecurrentRegressor
cell: lstm
window: 10        # the row itself and the nine before it
layers: 1         # a count, or a list of each layer's units
units: 32
activation: tanh
dropout: 0.0
epochs: 50
learning_rate: 0.01
batch_size: 32
weight_decay: 0.01
early_stopping: true
patience: 15
device: auto
_meta_:
  about: A long short-term memory network over a window of earlier rows.
  extra: deep
  input: table
  inject: [roles]
  argmax: true
  inner_folds: true
  inner_validation: early_stopping
  space:
    window: [5, 20]
    units: [16, 64]
    learning_rate: [0.003, 0.01]
