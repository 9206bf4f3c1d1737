"""For each row, how far each of the table's own columns moved its prediction: Shapley values."""
