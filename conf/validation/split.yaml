_target_: runner.validation.TrainTest
test_size: 0.25
repeats: 1
stratify: true
_meta_:
  about: One random split into training and validation rows, or several with repeats.
