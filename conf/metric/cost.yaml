_target_: runner.metrics.cost
_meta_:
  about: The mean cost per row, at the prices in costs.
  tasks: [classification]
  better: lower
  binary: true
  inject: [costs]
