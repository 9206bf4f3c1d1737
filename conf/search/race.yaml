_target_: runner.search.Race
min_folds: 3  # every candidate gets this many
step: 2       # folds between two looks
alpha: 0.05   # of the one-sided paired test against the leader
_meta_:
  about: The grid, with clear losers dropped after a few folds.
  by_fold: true
