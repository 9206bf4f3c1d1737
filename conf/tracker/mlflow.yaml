_target_: runner.trackers.MLflow
uri: null           # null is $MLFLOW_TRACKING_URI, or else sqlite:///mlflow.db
experiment: runner
candidates: 100     # how many of the best get a child run
_meta_:
  about: Log parameters, metrics and the run's files to MLflow.
  extra: mlflow
