"""Which runs scored the same rows against the same truth, though their columns may differ."""

import hashlib
import zlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from runner.errors import RunnerError
from runner.runs.store.manifest import column_digests
from runner.runs.stored_results import StoredResults

_SAMPLE = 5_000


class ScoredRows:
    """What tells one run's rows from another's."""

    def __init__(self, stored: StoredResults) -> None:
        self.run, self.data, manifest = stored.run, stored.data_key, stored.run.manifest
        kept, self.truth, self.tested = manifest["data"]["rows"], self.data, ""
        self.units = _digest(stored.store.array("group"))
        """Of the rows that are drawn together."""
        # Clusters are scored by their columns, so those have to be the same too.
        if stored.run.task.has_folds and (truth := stored.run.truth):
            weights = np.ones(len(truth.values)) if truth.weights is None else truth.weights
            both = np.column_stack([truth.values, weights]) + 0.0
            self.truth = f"{manifest['task']} {manifest['classes']} {_digest(both[:kept])}"
            self.tested = _digest(both[kept:])

    @cached_property
    def columns(self) -> dict[str, str]:
        """The manifest's `column_digests`. Format 1 has none, but its table may still be there."""
        if (held := self.run.manifest["data"].get("column_digests")) is not None:
            return dict(held)
        from runner.runs.reopen import own_rows

        try:
            return column_digests(own_rows(self.run))
        except RunnerError:
            return {}

    @property
    def _predictors(self) -> set[str]:
        return {held for name, held in self.columns.items() if name != self.run.manifest["target"]}

    @cached_property
    def _target_tells(self) -> bool:
        """Whether its order is as good as random. Other rows have the same target only if it is
        sorted or comes in turns, and then it compresses far better than a shuffled copy."""
        assert self.run.truth is not None
        codes = np.unique(self.run.truth.values[:_SAMPLE], return_inverse=True)[1]
        codes = codes.astype(np.min_scalar_type(codes.max()))
        own, shuffled = (
            len(zlib.compress(each.tobytes()))
            for each in (codes, np.random.default_rng(0).permutation(codes))
        )
        return 3 * own > 2 * shuffled

    def same_as(self, other: "ScoredRows") -> bool:
        """The same target and weights in the same order, and no sign that the rows are others."""
        if self.data == other.data or self.truth != other.truth:
            return self.data == other.data
        ours, theirs = self._predictors, other._predictors
        kept = ours & theirs
        ours, theirs = ({held.partition("-")[0] for held in each - kept} for each in (ours, theirs))
        if (shuffled := len(ours & theirs)) and shuffled >= len(kept):
            return False
        return bool(kept) or self._target_tells


def _digest(values: np.ndarray | None) -> str:
    return "" if values is None else hashlib.sha256(values.tobytes()).hexdigest()


def row_labels(runs: Sequence[ScoredRows]) -> list[int]:
    """A number for each, which those with the same rows share."""
    labels = list(range(len(runs)))
    for at, rows in enumerate(runs):
        for earlier in range(at):
            if labels[earlier] != labels[at] and rows.same_as(runs[earlier]):
                labels = [labels[earlier] if label == labels[at] else label for label in labels]
    return labels
