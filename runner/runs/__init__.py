"""A run's folder: carrying a sweep through in it, and all that is read back from it."""
