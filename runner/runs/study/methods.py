"""Score methods that stand for several candidates, allowing for the picking of their best.

The best of many scores is partly the luckiest, so it would favour the method with the larger grid.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from runner.formatting import setting_text
from runner.runs.stored_results import StoredResults
from runner.runs.study.entries import ComparedRun
from runner.stats.comparison.corrected import NotApplicable, corrected_score
from runner.stats.comparison.fold_scores import FoldScores

Method = tuple[tuple[str, str], ...]
"""Keys, with their values as text."""

SINGLE, NESTED, OTHER_FOLDS, CORRECTED, BEST = (
    "single",
    "nested",
    "other folds",
    "corrected",
    "best",
)
_MEANINGS = {
    NESTED: "has its nested score, from validation.outer",
    OTHER_FOLDS: "is scored on each fold by its candidate that is best on the other folds",
    CORRECTED: "has its corrected score, where there are no other folds to pick on",
}
_LUCK_LEFT = 0.5
"""The other folds' models were trained on a fold's rows, so picking on them leaves some luck. On
random labels that is about a fifth of what it takes off. Tests over data sets allow for this."""


@dataclass(frozen=True, eq=False)
class MethodScores:
    """The methods of runs that have the same data and folds, in the order of the sweep."""

    methods: list[Method]
    members: list[np.ndarray]
    """Each one's positions among the runs' candidates."""
    candidates: FoldScores
    scored: FoldScores
    """A row per method. It is not `testable` if their scores come from different folds."""
    kinds: list[str]
    steered: list[bool]
    """Whether a search chose its candidates by their scores on these folds."""

    @property
    def best(self) -> list[int]:
        """Each one's candidate with the best raw score."""
        raw = self.candidates.sign * self.candidates.means
        return [own[raw[own].argmax()] for own in self.members]

    @property
    def luck(self) -> np.ndarray:
        """How much too good each score may still be."""
        removed = self.scored.sign * (self.candidates.means[self.best] - self.scored.means)
        return (
            np.where(np.isin(self.kinds, [OTHER_FOLDS, CORRECTED]), removed, 0).clip(0) * _LUCK_LEFT
        )


def method_of(row: Mapping[str, Any], keys: Sequence[str]) -> Method:
    return tuple((key, _exact_text(row[key])) for key in keys if key in row)


def _exact_text(value: Any) -> str:
    text = setting_text(value)
    return repr(value) if isinstance(value, float) and float(text) != value else text


def score_methods(block: Sequence[ComparedRun], keys: Sequence[str]) -> MethodScores:
    """Each entry has at least one scored candidate."""
    positions = defaultdict(list)
    for at, row in enumerate(row for entry in block for row in entry.rows):
        positions[method_of(row, keys)].append(at)
    methods, members = list(positions), [np.array(own) for own in positions.values()]
    candidates = FoldScores.join(*(entry.scored for entry in block if entry.scored))
    picking = [len(own) > 1 for own in members]
    steered = np.array([entry.steered for entry in block for _ in entry.candidates])
    chosen = [bool(steered[own].any()) for own in members]
    found = MethodScores(methods, members, candidates, candidates, [SINGLE] * len(methods), chosen)
    if with_nested := _nested(block, keys, found):
        return with_nested
    if not any(picking):
        return found
    repeats = block[0].repeats
    if len(set(repeats)) == len(repeats):
        return _corrected(block, found)
    kinds = [OTHER_FOLDS if picks else SINGLE for picks in picking]
    return replace(found, scored=candidates.picked_on_other_folds(members, repeats), kinds=kinds)


def _untested(found: MethodScores, means: Sequence[float], kinds: list[str]) -> MethodScores:
    scored = replace(found.candidates, scores=np.array(means)[:, None], influences=None)
    return replace(found, scored=scored, kinds=kinds)


def _nested(
    block: Sequence[ComparedRun], keys: Sequence[str], found: MethodScores
) -> MethodScores | None:
    """If each method whose best was picked lies within one run, which has its nested score."""
    owners = [entry for entry in block for _ in entry.candidates]
    known = {id(entry): _nested_in(entry, keys) for entry in block}
    scores, picking = [], []
    for method, own in zip(found.methods, found.members, strict=True):
        entry = owners[own[0]]
        scores.append(known[id(entry)].get(method) if entry is owners[own[-1]] else None)
        picking.append(len(own) > 1 or (entry.steered and scores[-1] is not None))
    if not any(picking) or any(p and s is None for p, s in zip(picking, scores, strict=True)):
        return None
    kinds = [SINGLE if each is None else NESTED for each in scores]
    outer = [entry.nested for entry in block if entry.nested]
    alike = len({(e.settings["seed"], e.settings.get("validation.outer")) for e in block}) == 1
    if SINGLE not in kinds and alike:
        scored = FoldScores(np.array(scores), block[0].sign, outer[0].ratio)
        return replace(found, scored=scored, kinds=kinds)
    raw = found.candidates.means[found.best]
    means = [own if each is None else each.mean() for own, each in zip(raw, scores, strict=True)]
    return _untested(found, means, kinds)


def _nested_in(entry: ComparedRun, keys: Sequence[str]) -> dict[Method, np.ndarray]:
    """For all of a run's methods or for none: which of them have one may depend on who won."""
    if entry.nested is None:
        return {}
    ids = defaultdict(list)
    for name, row in zip(entry.scores.index, entry.rows, strict=True):
        ids[method_of(row, keys)].append(name)
    unscored = {method_of({**entry.settings, **pipeline}, keys) for pipeline in entry.unscored}
    if len(ids.keys() | unscored) == 1:
        return dict.fromkeys(ids, entry.nested.whole)
    found = {m: scores for m, own in ids.items() if (scores := entry.nested.of(own)) is not None}
    return found if len(found) == len(ids) and not entry.steered else {}


def _corrected(block: Sequence[ComparedRun], found: MethodScores) -> MethodScores:
    """For scores that have no other folds to pick on: a single split's, or pooled ones."""
    owners = [(entry, name) for entry in block for name in entry.scores.index]
    raw, means, kinds = found.candidates.means, [], []
    for own, best in zip(found.members, found.best, strict=True):
        if len(own) == 1:
            mean, kind = raw[best], SINGLE
        else:
            try:
                mean, kind = _bootstrapped([owners[at] for at in own], raw[own]), CORRECTED
            except NotApplicable:
                mean, kind = raw[best], BEST
        means.append(mean)
        kinds.append(kind)
    return _untested(found, means, kinds)


def _bootstrapped(members: Sequence[tuple[ComparedRun, str]], means: np.ndarray) -> float:
    first = members[0][0]
    if not first.packaged or not first.run.task.has_folds:
        raise NotApplicable
    predictions = {}
    for entry in dict.fromkeys(entry for entry, _ in members):
        with entry.run.store() as store:
            stored = StoredResults(entry.run, store)
            if stored.dependence:
                raise NotApplicable
            stored.pool_if_needed(entry.metric)
            data, metric = stored.data_for(entry.metric), stored.metric(entry.metric)
            for at, (owner, name) in enumerate(members):
                if owner is entry:
                    predictions[str(at)] = data.predictions(name)
    data = replace(data, predictions=predictions.__getitem__)
    return corrected_score(
        data, metric, list(predictions), means, seed=stored.settings.seed
    ).estimate


def how_scored(scored: Sequence[MethodScores]) -> Iterator[str]:
    """Sentences that say which scores were ranked."""
    kinds = {kind for each in scored for kind in each.kinds}
    if meanings := [meaning for kind, meaning in _MEANINGS.items() if kind in kinds]:
        yield (
            "To allow for picking its best, a method with several candidates "
            f"{'; or it '.join(meanings)}."
        )
    if BEST in kinds:
        yield (
            "warning: some methods have their best raw score, which favours those with more "
            "candidates: there are no other folds to pick on, and no corrected score."
        )
    if any(
        s and k != NESTED for each in scored for s, k in zip(each.steered, each.kinds, strict=True)
    ):
        yield (
            "warning: a search chose its candidates by their scores on these same folds, which "
            "favours its methods. For nested scores, run each method alone with validation.outer=5."
        )
