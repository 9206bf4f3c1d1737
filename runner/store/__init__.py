"""A run's folder: its database, and the tables exported from it."""
