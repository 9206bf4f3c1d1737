_target_: imblearn.under_sampling.TomekLinks
sampling_strategy: auto
_meta_:
  about: Drop the commoner class's row from each pair of nearest neighbours whose classes differ.
  rows: dropped
