_target_: runner.engine.search.grid.Grid
_meta_:
  about: Every candidate on every fold.
