"""The page of `runner profile`."""
