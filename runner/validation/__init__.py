"""Split rows into a holdout and folds, by group, time or place where the table has them."""
