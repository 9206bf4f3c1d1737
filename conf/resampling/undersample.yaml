_target_: imblearn.under_sampling.RandomUnderSampler
sampling_strategy: auto
_meta_:
  about: Drop random rows of the commoner classes.
  rows: dropped
  input: labels
