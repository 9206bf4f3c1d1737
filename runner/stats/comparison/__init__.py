"""Compare candidates from their stored fold scores and out-of-fold predictions."""
