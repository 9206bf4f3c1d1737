_target_: runner.validation.ByPlace
folds: 5
repeats: 1
block_size: null  # a square's side, in the coordinates' units; null makes 4 to 8 across
buffer: null      # drop training rows this near a test row; null is a tenth of a null block_size
stratify: true
_meta_:
  about: K folds of square blocks of dataset.coordinates, with a buffer around the test rows.
