"""Metrics, comparisons, diagnostics and tests: frames in, frames out."""
