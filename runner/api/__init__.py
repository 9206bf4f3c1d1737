"""The commands as functions. Each takes its arguments, and hands them to its feature."""
