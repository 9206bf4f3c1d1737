_target_: runner.preprocessing.IntegerCodes
columns: categorical
keep: false
_meta_:
  about: Replace values by their rank from 1, in the declared order or else the sorted one.
  kinds: [numeric, categorical]
  supervised: false
