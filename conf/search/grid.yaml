_target_: runner.search.Grid
_meta_:
  about: Every candidate on every fold.
