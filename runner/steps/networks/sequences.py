"""Recurrent networks that predict a row's target from its window."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd

from runner.errors import DataError
from runner.parameters import Count, whole
from runner.spec import Roles
from runner.steps.networks import Inputs
from runner.steps.networks.base import Classifies, Network, Regresses, complete, sizes, widths
from runner.steps.networks.windows import RowHistory, Windows
from runner.steps.table import FeatureTable


@dataclass(eq=False, repr=False, kw_only=True)
class Recurrent(Network):
    """It keeps its training rows, which are the history of the rows that follow them."""

    cell: Literal["rnn", "lstm", "gru"] = "lstm"
    window: Annotated[int, whole(1, 10_000)] = 10
    layers: Count | Annotated[Any, sizes("a list of widths")] = 1
    units: Count = 32
    activation: Literal["tanh", "relu"] = "tanh"
    roles: Roles = Roles()

    reads_windows: ClassVar[bool] = True

    def learn_inputs(self, X: FeatureTable) -> None:
        self.history_ = self._series(X)

    def inputs(self, X: FeatureTable) -> Inputs:
        return Windows(self._series(X).after(self.history_), self.window)

    def module(self) -> Any:
        from runner.steps.networks.layers import ManyToOne

        columns = self.history_.values.shape[1] + 1
        return ManyToOne(self, columns, widths(self.layers, self.units))

    def _series(self, X: FeatureTable) -> RowHistory:
        roles = getattr(X, "roles", {})
        for role, column in (("time", self.roles.time), ("group", self.roles.group)):
            if (column or role == "time") and role not in roles:
                named = f'the column "{column}"' if column else "dataset.time"
                raise DataError(f"model={self.cell} needs {named} to find a row's earlier rows.")
        if pd.isna(roles["time"]).any():
            raise DataError(f'model={self.cell} needs a "{self.roles.time}" in every row.')
        return RowHistory(complete(X.matrix()), roles["time"], roles.get("group", np.zeros(len(X))))


class RecurrentClassifier(Classifies, Recurrent):
    pass


class RecurrentRegressor(Regresses, Recurrent):
    pass
