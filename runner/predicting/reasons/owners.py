"""Follow each column that a model gets back to the one column of the table that it is made from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import Normalizer, SplineTransformer

from runner.predicting.reasons.effects import NotExact
from runner.steps.pipeline.added_columns import AddColumns
from runner.steps.pipeline.columns import ColumnStep
from runner.steps.pipeline.inputs import KeepColumns
from runner.steps.preprocessing.base import ColumnRewriter
from runner.steps.preprocessing.dates import DateParts
from runner.steps.preprocessing.encoders import Encoder
from runner.steps.preprocessing.fill import FillCategories
from runner.steps.preprocessing.text import CleanText, Tfidf
from runner.steps.table import FeatureTable


def owner_matrix(
    steps: Sequence[tuple[str, Any]], table: FeatureTable
) -> tuple[sparse.csr_array, list[list[int]]]:
    """The columns after the `steps` x those of `table`, with a 1 where one is from the other.

    A column that is derived from several goes to the first. Those are joined in a group, of which
    only the total effect is right. The groups are given too.
    """
    groups: list[list[int]] = []
    width, owners = len(table.inputs), {name: at for at, name in enumerate(table.columns)}
    places = {name: at for at, name in enumerate(table.inputs)}
    for label, step in steps:
        if not hasattr(step, "transform"):  # It changes only training rows.
            continue
        if isinstance(step, KeepColumns):
            table = step.apply(table)
            owners = {name: owners[name] for name in table.columns}
            continue
        if isinstance(step, AddColumns):
            for name, sources in step.transformer_.sources(table.inputs).items():
                own = [owners[each] if each in owners else places[each] for each in sources]
                owners[name], groups = own[0], _joined(groups, set(own))
            table = step.apply(table)
            owners = {name: owners[name] for name in table.columns}
            continue
        if not isinstance(step, ColumnStep):
            raise NotExact(f"nothing is known of the step {label}")
        taken, rest = table.split(set(step.columns_))
        table, passed = step.apply(table), set(rest.columns)
        alone = len({owners[name] for name in taken.columns}) == 1
        inputs = {} if alone or not step.columns_ else _inputs(step, taken, table)
        first = taken.columns[0] if alone else None
        origins = [name if name in passed else inputs.get(name, first) for name in table.columns]
        if None in origins:
            raise NotExact(f"the step {label} may mix columns")
        owners = dict(zip(table.columns, (owners[str(name)] for name in origins), strict=True))
    where = np.arange(len(owners)), list(owners.values())
    return sparse.csr_array((np.ones(len(owners)), where), shape=(len(owners), width)), groups


def _joined(groups: list[list[int]], new: set[int]) -> list[list[int]]:
    if len(new) == 1:
        return groups
    apart = [group for group in groups if new.isdisjoint(group)]
    return [*apart, sorted(new.union(*(group for group in groups if group not in apart)))]


def _inputs(step: ColumnStep, taken: FeatureTable, result: FeatureTable) -> Mapping[str, str]:
    """For each column that the step makes from one column alone, that column."""
    made, names = step.transformer_, taken.columns
    if isinstance(made, Encoder):
        by_source = dict(zip(taken.sources, names, strict=True))
        pairs = zip(result.columns, result.sources, strict=True)
        return {name: by_source[source] for name, source in pairs if source in by_source}
    if isinstance(made, ColumnRewriter | CleanText | DateParts):
        kinds = zip(names, taken.kinds, strict=True)
        return {new: name for name, kind in kinds for new in made.makes({name: kind}, [name])}
    if isinstance(made, Tfidf):
        each = [name for name, found in made.vectorizers_.items() for _ in found.vocabulary_]
        return dict(zip(step.outputs_.names, each, strict=True))
    if isinstance(made, SplineTransformer):
        each = np.repeat(names, made.n_features_out_ // len(names)).tolist()
        return dict(zip(step.outputs_.names, each, strict=True))
    same = {name: name for name in names}
    if isinstance(made, SimpleImputer | FillCategories):
        return {f"missingindicator_{name}": name for name in names} | same
    one_to_one = isinstance(made, OneToOneFeatureMixin) and not isinstance(made, Normalizer)
    return same if one_to_one or hasattr(made, "get_support") else {}
