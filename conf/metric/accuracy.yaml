_target_: runner.stats.metrics.classification.accuracy
_meta_:
  about: The share of rows labelled correctly.
  tasks: [classification]
  better: higher
