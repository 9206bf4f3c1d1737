_target_: runner.executors.DaskExecutor
address: null  # a scheduler such as tcp://host:8786; null starts a cluster on this machine
workers: null  # of the cluster that is started; null is one for each core
timeout: null  # seconds that one fit may take
_meta_:
  about: The workers of a Dask cluster.
  extra: dask
