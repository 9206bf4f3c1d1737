"""Clustering methods, and the last step of a pipeline that has no target."""
