"""Which of the table's columns a candidate reads: its set, and those it derives others from."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from runner.data import names
from runner.data.reading import Reading
from runner.errors import ConfigError
from runner.formatting import setting_value
from runner.spec import COLUMN_SET, Candidate, Step
from runner.steps.preprocessing.derived import Derive, Extract
from runner.steps.protocol import TableTransformer, takes_table
from runner.steps.table import FeatureTable

_DERIVING: Mapping[str, Any] = {
    f"runner.preprocessing.{kind.__name__}": kind for kind in (Derive, Extract)
}


def names_read(nodes: Iterable[Mapping[str, Any]]) -> list[str]:
    """The names, as typed, that these steps derive columns from. It imports nothing they name."""
    found: list[str] = []
    for node in nodes:
        found += node.get("_meta_", {}).get("reads", ())
        if kind := _DERIVING.get(str(node.get("_target_"))):
            step = kind(
                **{each.name: node[each.name] for each in fields(kind) if each.name in node}
            )
            with suppress(ConfigError):  # It is raised again when the step is built.
                step.check()
                found += step.needs(None)
    return list(dict.fromkeys(found))


def reading_node(step: Step) -> dict[str, Any]:
    """As `names_read` takes it."""
    return {**step.node, "_meta_": {"reads": step.meta.reads}}


def raw_columns(nodes: Iterable[Mapping[str, Any]], reading: Reading) -> tuple[str, ...]:
    """The table's own columns among those names, but never the target."""
    found = (name for typed in names_read(nodes) for name in names.matches(typed, reading.columns))
    return tuple(name for name in dict.fromkeys(found) if name != reading.target)


def own_predictors(step: Step, predictors: Collection[str], reading: Reading) -> list[str]:
    """Those of one column set, in the order that a run with that set alone would give them."""
    kept, dropped = (
        [names.find(name, reading.columns, f"dataset.{key}") for name in step.params.get(key, ())]
        for key in ("columns", "drop")
    )
    if reading.target in dropped:
        raise ConfigError(f'The target "{reading.target}" can\'t be dropped.')
    barred = {reading.target, *dropped}
    if absent := [name for name in kept if name not in predictors and name not in barred]:
        raise ConfigError(
            f'a set of dataset.columns names "{absent[0]}", which is not a predictor.',
            "Take it out of the set or of dataset.drop; or list each set's columns, without null.",
        )
    chosen = dict.fromkeys(kept) if "columns" in step.params else predictors
    if not (own := [name for name in chosen if name not in barred]):
        shown = " ".join(f"dataset.{k}={setting_value(v)}" for k, v in step.params.items())
        raise ConfigError(
            f"{shown} leaves no column to predict from.", "For a score without any: model=baseline."
        )
    return own


def inputs_of(
    candidate: Candidate, predictors: Collection[str], reading: Reading
) -> tuple[list[str], tuple[str, ...]]:
    """Its share of the run's `predictors`, and its `raw_columns`. A blend has all its members'."""
    parts, own = candidate.members or [candidate], set[str]()
    for sets in (part.of(COLUMN_SET) for part in parts):
        own.update(own_predictors(sets[0], predictors, reading) if sets else predictors)
    nodes = (reading_node(step) for part in parts for step in part.of("features"))
    return [name for name in predictors if name in own], raw_columns(nodes, reading)


def columns_read(candidate: Candidate, predictors: Collection[str], reading: Reading) -> list[str]:
    """What new rows need for this candidate."""
    own, raw = inputs_of(candidate, predictors, reading)
    return list(dict.fromkeys([*own, *raw]))


@dataclass(eq=False, repr=False)
class KeepColumns(TableTransformer):
    """Cuts a sweep's table, or a blend's, down to one column set, in that set's order."""

    kinds: Mapping[str, str]

    def learn(self, X: FeatureTable, y: Any) -> None:
        """There is nothing to learn."""

    def adopt(self, X: FeatureTable, learnt: None) -> FeatureTable:
        return self.apply(X)

    def fit_apply(self, X: FeatureTable, y: Any = None) -> FeatureTable:
        table = self.apply(X)
        self.feature_names_out_ = np.array(table.columns, dtype=object)
        return table

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return self.feature_names_out_

    @takes_table
    def apply(self, X: FeatureTable) -> FeatureTable:
        blocks = {}
        for kind in dict.fromkeys(self.kinds.values()):
            place = {name: at for at, name in enumerate(X.blocks[kind].names)}
            blocks[kind] = X.blocks[kind].pick([place[n] for n in self.kinds if n in place])
        return replace(X, blocks=blocks)
