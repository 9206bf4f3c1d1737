_target_: runner.metrics.error_rate
_meta_:
  about: The share of rows labelled wrongly.
  tasks: [classification]
  better: lower
