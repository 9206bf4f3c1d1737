"""Build a pipeline from a candidate: the registry, its wrappers, and the table between steps."""
