"""The verdict on a model's variance inflation factors, and the table that shows the same ones."""

import numpy as np
import pandas as pd

from runner.diagnosis.advice import Advice
from runner.reports.formats import Cell
from runner.reports.page import Table
from runner.verdict import Verdict
from runner.wording import listed

VIF_WARNING, VIF_PROBLEM = 5, 10


def _with_vif(table: pd.DataFrame) -> pd.DataFrame:
    """The largest first."""
    table = table.assign(vif=table["gvif_adjusted"] ** 2)
    return table.sort_values("vif", ascending=False, kind="stable", ignore_index=True)


def _text(vif: float) -> str:
    return f"{vif:,.2f}"


def vif_table(table: pd.DataFrame) -> Table:
    shown = _with_vif(table)[["term", "vif", "gvif", "df", "gvif_adjusted"]]
    high = np.flatnonzero(shown["vif"] >= VIF_WARNING).tolist()
    about = (
        "`gvif` is the generalised VIF of a whole term, whatever its reference level. "
        "`gvif_adjusted` is how many times wider collinearity makes the term's intervals, and "
        "`vif` is its square."
    )
    if high:
        about = f"Shaded terms have a `vif` of {VIF_WARNING} or more. {about}"
    return Table(shown.assign(vif=[Cell(_text(vif), vif) for vif in shown["vif"]]), about, high)


def collinearity(table: pd.DataFrame, advice: Advice) -> Verdict:
    table = _with_vif(table).set_index("term")
    others = " other" if np.isinf(table["vif"]).any() else ""
    vif = table["vif"][np.isfinite(table["vif"])]
    high = vif[vif >= VIF_WARNING]
    if vif.empty:
        return Verdict("note", "Collinearity", "Every term's VIF is infinite.")
    several = (table["df"][high.index[:5] if len(high) else vif.index[:1]] > 1).any()
    scale = " For a term of several columns, that is `gvif_adjusted` squared." if several else ""
    if high.empty:
        finding = f"The largest{others} VIF is {_text(vif.iloc[0])} ({vif.index[0]}).{scale}"
        return Verdict("ok", "Collinearity", finding)
    named = listed((f"{term} ({_text(value)})" for term, value in high.items()), 4)
    return Verdict(
        "problem" if high.iloc[0] >= VIF_PROBLEM else "warning",
        "Collinearity",
        f"VIF is above {VIF_WARNING} for {named}: the other terms nearly repeat them.{scale}",
        f"{_to_read_apart(list(high.index), advice)} Predictions are not harmed.",
    )


def _to_read_apart(high: list[str], advice: Advice) -> str:
    """Terms that are made from the same column are alike for that reason alone."""
    terms = {term.name: term for term in advice.design.terms}
    for term in map(terms.__getitem__, high):
        if sum(bool({*term.sources} & {*other.sources}) for other in terms.values()) == 1:
            without = advice.without_terms([term])
            return f"To read them apart, combine such terms or drop one: {without}."
    return (
        "Powers and interactions of a column resemble it, so judge such terms together. For a "
        "number x, writing `center(x)` in its place lowers the VIF."
    )
