"""Figures and HTML pages from frames. Nothing here fits a model."""
