"""Cut a job in parts when workers would otherwise idle. Pure."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from runner.engine.plan import Family, Node
from runner.spec import Candidate

_LEAST_GAIN_SECONDS = 0.15
"""Both parts repeat the steps that they share, so a cut has to earn more than this."""
_UNSEEN_REPEATS = 0.1
"""The share of a job that a part may repeat beyond its steps, such as a Gram matrix."""

Leaf = tuple[tuple[str, ...], Family]


def divide(root: Node, parts: int, costs: Mapping[str, float]) -> list[list[Candidate]]:
    """At most `parts` groups of whole branches, the longest first.

    `costs` holds the seconds that each fit took on another fold, where it has run before.
    """
    pieces = sorted(_pieces(root, parts, costs), key=lambda p: -_running_costs(p, costs)[-1])
    return [[r.candidate for _, family in piece for r in family.recipes] for piece in pieces]


def sharing_cores_pays(root: Node, parts: int, costs: Mapping[str, float]) -> bool:
    """Whether a job ends sooner by taking turns on a core with another, than in `parts` after it.

    The other then moves to a core that has come free, so both end half a job late.
    """
    whole = _running_costs(list(root.leaves()), costs)[-1]
    longest = max(_running_costs(piece, costs)[-1] for piece in _pieces(root, parts, costs))
    return longest + _UNSEEN_REPEATS * whole > whole / 2 + _LEAST_GAIN_SECONDS


def _pieces(root: Node, parts: int, costs: Mapping[str, float]) -> list[list[Leaf]]:
    pieces = [list(root.leaves())]
    while len(pieces) < parts:
        longest = max(pieces, key=lambda piece: (len(piece) > 1, _running_costs(piece, costs)[-1]))
        if (at := _best_cut(longest, costs)) is None:
            break
        pieces = [*(p for p in pieces if p is not longest), longest[:at], longest[at:]]
    return pieces


def _running_costs(leaves: Sequence[Leaf], costs: Mapping[str, float]) -> list[float]:
    """The cost of the first leaf, of the first two, and so on. An untimed model counts a second."""
    seen: set[str] = set()
    added = []
    for keys, family in leaves:
        added.append(sum(costs.get(key, float(key == family.key)) for key in set(keys) - seen))
        seen.update(keys)
    return list(accumulate(added))


def _best_cut(leaves: Sequence[Leaf], costs: Mapping[str, float]) -> int | None:
    heads, tails = _running_costs(leaves, costs), _running_costs(leaves[::-1], costs)[::-1]
    longer = {at: max(heads[at - 1], tails[at]) for at in range(1, len(leaves))}
    at = min(longer, key=longer.__getitem__, default=None)
    return at if at is not None and heads[-1] - longer[at] > _LEAST_GAIN_SECONDS else None
