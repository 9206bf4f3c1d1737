"""`model.n_estimators=auto`: checkpoints of one long fit, each of them a candidate.

They use all the training rows, where stopping early would set some aside. And the leaderboard picks
among them, so the pick follows the run's metric and folds, and the corrected score allows for it.
"""

from typing import Any

from runner.formatting import is_number
from runner.option import Node, Option
from runner.spec import Interval, Values

_CHECKPOINTS = (10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 1500, 2000, 3000, 5000)
_LONGEST_WAY = 100
"""Rounds x learning rate. Few tables gain from more."""
_USUAL_RATE = 0.1


def with_checkpoints(option: Option, axes: dict[str, Values]) -> dict[str, Values]:
    """A model's keys and their values, with numbers of rounds in the place of `auto`."""
    name = option.meta.rounds
    asked = axes.get(f"model.{name}", [option.node.get(name or "")])
    if isinstance(asked, Interval) or "auto" not in asked:
        return axes
    most = max(_LONGEST_WAY / _slowest_rate(option.node, axes), _CHECKPOINTS[2])
    counts = [count for count in _CHECKPOINTS if count <= round(most)]
    others = [value for value in asked if value != "auto" and value not in counts]
    return {**axes, f"model.{name}": [*counts, *others]}


def _slowest_rate(node: Node, axes: dict[str, Values]) -> float:
    rates: Any = axes.get("model.eta") or axes.get("model.learning_rate")
    rates = rates or [node.get("eta", node.get("learning_rate"))]
    rates = [rates.low] if isinstance(rates, Interval) else rates
    return min((rate for rate in rates if is_number(rate) and rate > 0), default=_USUAL_RATE)
