"""Conclusions, reports and comparisons, from stored results."""
