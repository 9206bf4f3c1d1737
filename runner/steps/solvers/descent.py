"""The library's coordinate descent on a Gram matrix, with jumps where it would crawl.

Descent soon finds which slopes are not 0, and then takes thousands of rounds if their columns are
nearly collinear. Their values solve linear equations.

As in the library, the fit ends when the duality gap is small and a round hardly moves the slopes.
When the library starts anew it asks only for the first, which a close fit meets far too soon.
"""

import warnings
from typing import Any

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

_FEWEST_COLUMNS = 250
"""With fewer, even thousands of rounds are quick."""
_COLUMNS_PER_ROUND = 15
"""A jump on as many columns takes about as long as a round."""
_DAMPING = 1e-5
"""The share that is added to the diagonal, as there may be more slopes than rows."""
_SHORTER = 0.5 ** np.arange(8)


def descend(
    net: Any, products: np.ndarray, right: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, float, int]:
    """The slopes of an elastic net, their duality gap, and the rounds of descent."""
    names = ("l1_ratio", "positive", "random_state", "selection")

    def after(rounds: int, start: np.ndarray, tol: float) -> tuple[np.ndarray, float, int]:
        _, slopes, gaps, taken = enet_path(
            np.broadcast_to(0.0, (len(y), len(right))),  # of which only the shape is read
            y,
            alphas=[net.alpha],
            precompute=products,
            Xy=right,
            coef_init=start.copy(),
            max_iter=rounds,
            tol=tol,
            check_input=False,
            return_n_iter=True,
            **{name: getattr(net, name) for name in names},
        )
        return slopes[:, 0], gaps[0], taken[0]

    slopes, done = np.zeros(len(right)), 0
    rounds = min(len(right), len(y)) // _COLUMNS_PER_ROUND + 10
    jumps = len(right) >= _FEWEST_COLUMNS and net.selection == "cyclic"
    while jumps and done + rounds + 1 < net.max_iter:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            slopes, gap, taken = after(rounds, slopes, 0 if done else net.tol)
            if taken < rounds:
                return slopes, gap, done + taken
            landed = _jump(slopes, products, right, net.alpha * len(y), net.l1_ratio)
            slopes, gap, _ = after(1, landed, 0)
        done += rounds + 1
        is_still = np.abs(slopes - landed).max() <= net.tol * np.abs(slopes).max()
        if is_still and gap <= net.tol * np.mean(y**2):
            return slopes, gap, done
    slopes, gap, taken = after(net.max_iter - done, slopes, net.tol)
    return slopes, gap, done + taken


def _jump(
    slopes: np.ndarray, products: np.ndarray, right: np.ndarray, penalty: float, l1_ratio: float
) -> np.ndarray:
    """Move towards the optimum for the present signs. A slope that would change its sign stops."""
    used = np.flatnonzero(slopes)
    start, curvature = slopes[used], products[used].take(used, axis=1)
    signs, diagonal = np.sign(start), curvature.diagonal() + penalty * (1 - l1_ratio)
    np.fill_diagonal(curvature, diagonal)
    gradient = curvature @ start - right[used] + penalty * l1_ratio * signs
    damped = curvature.copy()
    np.fill_diagonal(damped, diagonal * (1 + _DAMPING))
    try:
        factor = linalg.cho_factor(damped.T, lower=True, overwrite_a=True, check_finite=False)
    except linalg.LinAlgError:
        return slopes
    ends = start - np.outer(_SHORTER, linalg.cho_solve(factor, gradient, check_finite=False))
    ends[ends * signs < 0] = 0
    moves = ends - start
    changes = (moves * (gradient + moves @ curvature / 2)).sum(axis=1)
    if changes.min() < 0:
        slopes[used] = ends[changes.argmin()]
    return slopes
