_target_:
  classification: runner.models.CnnClassifier
  regression: runner.models.CnnRegressor
shape: null       # [channels, height, width]; null is a square of one channel
layers: 2         # a count, or a list of each layer's channels
channels: 32      # of the first layer; each further one has twice as many
activation: relu
kernel: 3
stride: 1
padding: same     # valid, or a number of pixels
pooling: max      # average, none
pool_size: 2
units: 128        # of the dense layer
dropout: 0.25
epochs: 30
learning_rate: 0.003
batch_size: 32
weight_decay: 0.01
early_stopping: true
patience: 10
device: auto
_meta_:
  about: A convolutional network, for rows that are images.
  extra: deep
  argmax: true
  inner_folds: true
  inner_validation: early_stopping
  space:
    layers: [1, 2]
    dropout: [0.1, 0.4]
    learning_rate: [0.001, 0.005]
