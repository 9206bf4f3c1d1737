_target_: runner.preprocessing.GroupAggregates
by: null
stats: [mean]  # also sum, count, median, min, max, std
_meta_:
  about: Add summaries of the training rows that share a key.
  kinds: [numeric]
  supervised: false
