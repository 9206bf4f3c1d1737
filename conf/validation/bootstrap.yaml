_target_: runner.validation.Bootstrap
repeats: 25
_meta_:
  about: Train on rows drawn with replacement, and score on those left out of the bag.
