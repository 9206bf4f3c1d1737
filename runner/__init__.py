"""An experiment runner for tabular machine learning."""
