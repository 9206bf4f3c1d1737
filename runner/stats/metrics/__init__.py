"""Metrics of predictions, under one row weighting or a whole bootstrap of them at once."""
