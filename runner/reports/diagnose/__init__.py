"""The page of `runner diagnose`."""
