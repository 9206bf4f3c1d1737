"""The page of `runner hypothesis`."""
