_target_: runner.search.Halving
factor: 3      # each round trains on this many times the rows of the last
min_rows: 500  # the least that a first round trains on
finalists: 2   # how many get every fold
_meta_:
  about: The grid on growing samples of a large table, with fewer candidates on each.
