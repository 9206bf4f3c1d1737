_target_: runner.executors.LocalExecutor
workers: null  # null uses every core that this process may use
timeout: null  # seconds that one fit may take
_meta_:
  about: Worker processes on this machine.
