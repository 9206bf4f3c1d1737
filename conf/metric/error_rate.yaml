_target_: runner.stats.metrics.classification.error_rate
_meta_:
  about: The share of rows labelled wrongly.
  tasks: [classification]
  better: lower
