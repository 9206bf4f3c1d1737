"""Decide what each column holds, and turn its cells into values."""
