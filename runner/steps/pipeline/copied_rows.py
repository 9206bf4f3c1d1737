"""For models that stop early on random rows of their own choice, which would part copies."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from runner.steps.table import FeatureTable
from runner.validation.layouts import RECORD


def once_each(X: FeatureTable, y: Any) -> tuple[FeatureTable, Any]:
    """Copies with the same target become one row, which has the weight of them all."""
    if RECORD not in X.roles:
        return X, y
    targets, distinct = pd.factorize(np.asarray(y))
    codes = pd.factorize(X.roles[RECORD] * len(distinct) + targets)[0]
    firsts = np.unique(codes, return_index=True)[1]
    if len(firsts) == len(X):
        return X, y
    weights = np.bincount(codes, X.roles.get("weight")) * len(firsts) / len(X)
    kept = X.take(firsts)
    return replace(kept, roles={**kept.roles, "weight": weights}), np.asarray(y)[firsts]
