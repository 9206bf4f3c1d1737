"""The registry that builds pipelines, our own estimators, and one-fit shortcuts."""
