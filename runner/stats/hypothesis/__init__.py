"""Classical hypothesis tests, computed as R computes them."""
