"""Strategies that decide which candidates are scored on which folds."""
