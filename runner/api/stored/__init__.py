"""A finished run, read back: what compare, report, predict and export share."""
