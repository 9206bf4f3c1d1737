_target_: runner.preprocessing.JoinColumns
columns: categorical
name: null
separator: ' '
where: null  # a condition; other rows get the first column's value
keep: true
_meta_:
  about: Join the values of several columns into one.
  kinds: [numeric, categorical, text]
  supervised: false
