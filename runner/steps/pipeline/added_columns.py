"""The step that adds derived columns to a table.

A name means the column as the earlier steps have left it. If no predictor has that name, it means
the table's own column, which travels beside the predictors. The target never does.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd
from sklearn.base import clone

from runner.data.cells import DATE
from runner.data.reading import ColumnRule, Reading
from runner.errors import ConfigError
from runner.spec import Step
from runner.steps.pipeline.columns import ColumnStep, FittedTransformer
from runner.steps.pipeline.outputs import Outputs
from runner.steps.protocol import takes_table
from runner.steps.table import FeatureTable

_TYPES = {"numeric": float, "encoded": float, "date": DATE}


class AddColumns(ColumnStep):
    """Its transformer is a `RowWise`."""

    @takes_table
    def learn(self, X: FeatureTable, y: Any) -> FittedTransformer | None:
        transformer = clone(self.transformer)
        made = self._new_columns(transformer, X)
        for name in made.columns[made.isna().all()]:
            warnings.warn(f'"{name}" is missing in every training row', stacklevel=1)
        return transformer, made

    def adopt(self, X: FeatureTable, learnt: FittedTransformer | None) -> FeatureTable:
        assert learnt is not None
        self.transformer_, made = learnt
        self.removed_ = []
        self.outputs_ = Outputs.of(self.transformer_, X.only(()), made, self.into)
        return X.join(self.outputs_.blocks(made))

    @takes_table
    def apply(self, X: FeatureTable) -> FeatureTable:
        return X.join(self.outputs_.blocks(self._new_columns(self.transformer_, X)))

    def _new_columns(self, transformer: Any, X: FeatureTable) -> pd.DataFrame:
        raw = pd.DataFrame() if X.raw is None else X.raw.reset_index(drop=True)
        needed = transformer.needs(X.inputs)
        taken = X.split(set(needed))[0]
        given = taken.to_frame()
        if block := taken.blocks.get("categorical"):  # with every level, whichever rows these are
            given = given.astype(dict(zip(block.names, block.levels, strict=True)))
        given = given.join(raw[[name for name in needed if name not in given]])
        return pd.DataFrame(transformer.new_columns(given))

    def foreseen(
        self, step: Step, kinds: Mapping[str, str], reading: Reading, rewritten: bool
    ) -> dict[str, str]:
        """The kinds of the new columns, from a trial on no rows, which raises on a mistake.

        `kinds` are those of the predictors here. They may have other levels once `rewritten`.
        """
        if step.columns is not None:
            raise ConfigError("it takes no columns.", "Name them in its expressions or as column.")
        if any(name.endswith("*") for name in kinds):
            return {"*": self.into}  # Some names are known only once there are rows.
        needed = self.transformer.needs(list(dict.fromkeys([*kinds, *reading.columns])))
        if reading.target in needed:
            raise ConfigError(
                f'it reads the target "{reading.target}", which new rows would not have.',
                "To model the target on another scale, use target_transform.",
            )
        rules = {} if rewritten else reading.columns
        types = {name: kinds.get(name) or reading.columns[name].type for name in needed}
        try:
            empty = {name: _no_rows(kind, rules.get(name)) for name, kind in types.items()}
            made = pd.DataFrame(self.transformer.new_columns(pd.DataFrame(empty)))
        except ConfigError:
            if rewritten:  # What is wrong with no levels may be right with the true ones.
                return {"*": self.into}
            raise
        if taken := [name for name in made if name in kinds or name in reading.columns]:
            raise ConfigError(f'it would make a second column "{taken[0]}".', "Give it a new name.")
        outputs = Outputs.of(self.transformer, FeatureTable(0, {}), made, self.into)
        return dict(zip(outputs.names, outputs.kinds, strict=True))


def _no_rows(kind: str, rule: ColumnRule | None) -> pd.Series:
    if rule and rule.type == "categorical":
        return pd.Series(dtype=pd.CategoricalDtype(pd.Index(rule.levels, "str"), rule.ordered))
    return pd.Series(dtype=_TYPES.get(kind, "str"))
