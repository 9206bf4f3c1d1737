"""Explanatory regression models: their fits, inference tables and checks."""
