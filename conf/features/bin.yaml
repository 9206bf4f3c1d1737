_target_: runner.preprocessing.Bin
edges: null         # cut points; null learns them
bins: 5
strategy: quantile  # or width
labels: null
keep: false
_meta_:
  about: Cut numbers into ordered categories, at given edges, by quantile or by width.
  kinds: [numeric]
  supervised: false
