_target_:
  classification: runner.models.GaussianProcessClassifier
  regression: runner.models.GaussianProcessRegressor
smooth: true  # false lets the surface have kinks
pieces: 8     # of each number column's curve
steps: 30     # of learning the kernel
batch_size: 300
learning_rate: 0.2
_meta_:
  about: A Gaussian process that learns a curve for each column, and which columns interact.
  argmax: true
  params:
    classification: {centres: 500}
    regression: {centres: 1000}
  space:
    smooth: [true, false]
    steps: [15, 30, 60]
