_target_: runner.metrics.accuracy
_meta_:
  about: The share of rows labelled correctly.
  tasks: [classification]
  better: higher
