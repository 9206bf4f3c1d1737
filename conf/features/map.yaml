_target_: runner.preprocessing.MapLevels
columns: categorical
groups: null  # {new: [old, old], ...}
other: null   # the level for all that are not listed; null leaves them
keep: false
_meta_:
  about: Map levels to groups.
  kinds: [numeric, categorical, text]
  supervised: false
