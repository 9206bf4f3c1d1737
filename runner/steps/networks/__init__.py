"""Neural networks. Only `layers` and `training` import PyTorch, and only a fit or a prediction
imports them."""
