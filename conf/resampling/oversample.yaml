_target_: imblearn.over_sampling.RandomOverSampler
sampling_strategy: auto
_meta_:
  about: Copy random rows of the rarer classes.
  rows: copied
  input: labels
