"""Checks on the columns that group, order, place and weigh the rows."""

from collections.abc import Callable

import pandas as pd

from runner.data.cells import Place
from runner.data.names import quoted
from runner.errors import ConfigError, DataError
from runner.spec import Roles
from runner.wording import counted


def check_roles(frame: pd.DataFrame, roles: Roles, locate: Callable[[int], str]) -> None:
    if len(roles.coordinates) not in (0, 2):
        raise ConfigError(
            f"dataset.coordinates needs two columns, not {len(roles.coordinates)}.",
            "Try dataset.coordinates=[longitude,latitude].",
        )
    named = [("group", roles.group), ("time", roles.time), ("weight", roles.weight)]
    for role, name in [*named, *(("coordinates", name) for name in roles.coordinates)]:
        if name and (empty := frame[name].isna().to_numpy()).any():
            raise DataError(
                f"dataset.{role} needs a value in every row, but {quoted(name)} has "
                f"{counted(int(empty.sum()), 'missing value')}, "
                f"the first on {locate(int(empty.argmax()))}.",
                f"Fill them in, or leave those rows out: 'dataset.query=`{name}`.notna()'.",
            )
    if roles.time and frame[roles.time].dtype.kind not in "fM":
        raise DataError(
            f"{Place(roles.time, locate).cell(0, frame[roles.time].iloc[0])}, "
            "but dataset.time needs dates or numbers.",
            "If these are dates, set dataset.date_format.",
        )
    if roles.weight:
        weights = frame[roles.weight].to_numpy()
        if weights.min() < 0:
            row = int(weights.argmin())
            cell = Place(roles.weight, locate).cell(row, f"{weights[row]:g}")
            raise DataError(f"{cell}, but dataset.weight can't be negative.")
        if not weights.any():
            raise DataError(f"dataset.weight {quoted(roles.weight)} is 0 in every row.")
