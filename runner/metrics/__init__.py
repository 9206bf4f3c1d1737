"""The metrics, each computed for many weightings of the rows at once."""
