"""Each gives the rows' losses, and their weighted derivatives by the outputs x rows of `scores`.

They overwrite `scores`. NumPy's `exp` takes many values at once, where the library takes one.
"""

import numpy as np

_LEAST_EXPONENT = -40.0
"""A smaller chance is lost in rounding, and a far smaller one is slow to multiply."""


def squared_loss(
    scores: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    scores -= y
    return scores[0] ** 2 / 2, scores * weights


def cross_entropy(
    scores: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`y` numbers the classes. A single output is the log odds of class 1."""
    if len(scores) == 1:
        signs = 1.0 - 2 * y
        wrong = np.maximum(scores[0] * signs, _LEAST_EXPONENT)
        losses = np.maximum(wrong, 0) + np.log1p(np.exp(-np.abs(wrong)))
        return losses, (np.exp(wrong - losses) * signs * weights)[None]
    own, flat = y * len(y) + np.arange(len(y)), scores.reshape(-1, copy=False)
    scores -= scores.max(axis=0)
    behind = flat[own]
    np.exp(np.maximum(scores, _LEAST_EXPONENT, out=scores), out=scores)
    totals = scores.sum(axis=0)
    scores *= weights / totals
    flat[own] -= weights
    return np.log(totals) - behind, scores
