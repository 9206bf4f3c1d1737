_target_: runner.preprocessing.ClassWeights
weights: balanced  # or a weight per label
_meta_:
  about: Keep the rows, and weight each class by the inverse of its share.
  rows: weighted
  input: table
