"""Scores within subgroups of the rows, from out-of-fold predictions, and which are worse."""
