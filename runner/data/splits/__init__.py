"""The holdout and the folds, cut with respect for classes, groups, time and space."""
