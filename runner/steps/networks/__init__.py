"""Neural networks. Only `layers` and `training` import PyTorch, and only a fit or a prediction
imports them."""

from collections.abc import Callable

import numpy as np

Inputs = Callable[[np.ndarray], np.ndarray]
"""From the positions of some rows to the network's input for them."""
