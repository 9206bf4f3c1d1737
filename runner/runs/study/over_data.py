"""Methods over several data sets: their means over seeds, their ties and their ranks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner.formatting import setting_text, settings_text
from runner.reports.study.table import PivotTable
from runner.runs.differences import differing
from runner.runs.study.entries import ComparedRun
from runner.runs.study.methods import Method, MethodScores, score_methods
from runner.stats.comparison.datasets import Ranking, fewest_data_sets, rank_over
from runner.stats.comparison.fold_scores import FoldScores
from runner.wording import counted, listed, p_text

NAMING_KEYS = ("dataset", "dataset.path")
_SETTING_GROUPS = ("dataset", "validation", "holdout", "costs")
"""Runs that differ under these answer different questions, so their scores are not averaged."""


@dataclass(frozen=True, eq=False)
class _Row:
    """One data set under one setting."""

    labels: dict[str, Any]
    first: ComparedRun
    parts: list[tuple[Any, MethodScores]]
    """Each with its seed."""

    def by_seed(self, names: Mapping[Method, str], luck: bool = False) -> pd.DataFrame:
        """A row per seed, and a column per method that has a score under every seed."""
        values: dict[Any, dict[str, float]] = defaultdict(dict)
        for seed, part in self.parts:
            found = part.luck if luck else part.scored.means
            values[seed] |= dict(zip(map(names.__getitem__, part.methods), found, strict=True))
        return pd.DataFrame(values.values()).dropna(axis=1)

    def tied(self, names: Mapping[Method, str]) -> list[str] | None:
        """The best method and those that are not shown to be worse; None if there is no test."""
        scored, shown = set(self.by_seed(names)), []
        methods = [method for method, name in names.items() if name in scored]
        for _, part in self.parts:
            if not (methods and part.scored.testable and set(methods) <= set(part.methods)):
                return None
            shown.append(part.scored.take([part.methods.index(method) for method in methods]))
        if len({each.scores.shape for each in shown}) > 1:
            return None
        tied = FoldScores.with_seeds(*shown).against_best()["tied"]
        return [names[method] for method, is_tied in zip(methods, tied, strict=True) if is_tied]


class OverDataSets:
    """`keys` make a method. With `short`, a method's name has its options without their groups."""

    def __init__(self, entries: Sequence[ComparedRun], keys: Sequence[str], short: bool) -> None:
        self.rows = list(_rows(entries, keys))
        self.parts = [part for row in self.rows for _, part in row.parts]
        methods = dict.fromkeys(method for part in self.parts for method in part.methods)
        self.keys, self.names = keys, _method_names(_grouped(list(methods)), short)
        self.seeds = [row.by_seed(self.names) for row in self.rows]
        self.means = self._frame([each.mean() for each in self.seeds])
        self.signed = self.means.mul([row.first.sign for row in self.rows], axis=0)
        self.data_sets = list(dict.fromkeys(row.labels["dataset"] for row in self.rows))
        self.ranking = self._ranking()

    def _frame(self, rows: Sequence[pd.Series]) -> pd.DataFrame:
        return pd.DataFrame(rows, dtype=float).reindex(columns=list(self.names.values()))

    def _ranking(self) -> Ranking | None:
        """The rows of one data set count once, with their mean."""
        complete = self.signed.dropna(axis=1)
        if len(self.data_sets) < 2 or complete.shape[1] < 2:
            return None
        luck = self._frame([row.by_seed(self.names, luck=True).mean() for row in self.rows])
        data = np.array([row.labels["dataset"] for row in self.rows])
        wide = (t.groupby(data, sort=False).mean().T for t in (complete, luck[complete.columns]))
        return rank_over(*wide)

    def pivot(self, top: int | None) -> tuple[PivotTable, list[str]]:
        """The table, and what its reader has to know."""
        labels = pd.DataFrame([row.labels for row in self.rows], dtype=object)
        metrics = [row.first.heading for row in self.rows]
        if len(set(metrics)) > 1:
            labels["metric"] = metrics
        best = self.signed.eq(self.signed.max(axis=1), axis=0)
        ties = [row.tied(self.names) for row in self.rows]
        tied = best | np.array([self.means.columns.isin(names or []) for names in ties])
        order = self.signed.rank(axis=1, ascending=False, na_option="bottom").mean()
        if self.ranking is not None:
            order = self.ranking.mean_ranks.reindex(order.index)
        kept = order.index[order.rank(method="first", na_option="bottom") <= (top or len(order))]
        spreads = self._frame([each.std() for each in self.seeds])
        ranks = None if self.ranking is None else order[kept]
        table = PivotTable(labels, self.means[kept], spreads[kept], tied[kept], ranks)
        untested = [row for row, names in zip(self.rows, ties, strict=True) if names is None]
        return table, list(
            self._pivot_notes(listed(dict.fromkeys(metrics), last="or"), untested, len(kept))
        )

    def _pivot_notes(self, metric: str, untested: Sequence[_Row], shown: int) -> Iterator[str]:
        counts = sorted({len(each) for each in self.seeds})
        yield f"The methods are the values of {listed(self.keys)}."
        if counts == [1]:
            yield f"Each cell is the {metric} of one seed, so it has no spread."
        else:
            seeds = listed(counts, last="or")
            yield f"Each cell is the mean {metric} over {seeds} seeds ± its standard deviation."
        yield "In each row, the best method is marked, with those that are not shown to be worse."
        if untested:
            where = listed(dict.fromkeys(row.labels["dataset"] for row in untested))
            yield f"The scores on {where} give no paired test, so only the best is marked there."
        if shown < len(self.names):
            yield f"The best {shown} of {len(self.names):,} methods are shown. The tests cover all."

    def notes(self) -> Iterator[str]:
        count, ranking = len(self.data_sets), self.ranking
        if count < 2:
            return
        if ranking is None:
            if len(self.names) > 1:
                yield "No two methods were scored on every data set, so none is ranked over them."
            return
        if lacking := list(self.means.columns[self.means.isna().any()]):
            yield f"Not ranked, for want of a score on every data set and seed: {listed(lacking)}."
        if len(self.rows) > count:
            yield "In the ranks, a data set counts once, with the mean over its settings."
        if test := ranking.friedman:
            yield (
                f"Friedman test over {count} data sets: chi-squared = {test['statistic']:.4g} "
                f"on {test['df']} df, {p_text(test['p'])}."
            )
        yield _verdict(ranking, count)


def _verdict(ranking: Ranking, data_sets: int) -> str:
    methods, different = len(ranking.ranks), ranking.different
    if data_sets < (fewest := fewest_data_sets(methods)) and different.empty:
        among = f" for {methods:,} methods" if methods > 2 else ""
        return (
            f"Too few data sets: with {data_sets}, no pair can reach p < 0.05. "
            f"That takes at least {fewest}{among}."
        )
    test = "By Wilcoxon's test with Holm's adjustment"
    if different.empty:
        return f"{test}, no pair of methods is shown to differ."
    pairs = (f"{p.first} and {p.second} ({p_text(p.p_holm)})" for p in different.itertuples())
    if len(different) > 3:
        return f"{test}, {counted(len(different), 'pair')} of {len(ranking.pairs)} differ."
    return f"{test}, these differ: {'; '.join(pairs)}."


def _rows(entries: Sequence[ComparedRun], keys: Sequence[str]) -> Iterator[_Row]:
    names, by_data = data_names(entries), defaultdict(list)
    for entry in entries:
        by_data[entry.data].append(entry)
    for data, own in by_data.items():
        settings = [
            key
            for key in differing([entry.settings for entry in own])
            if key.partition(".")[0] in _SETTING_GROUPS
            and key not in (*keys, *NAMING_KEYS, "validation.outer")
        ]
        rows: dict[Any, dict[Any, list[ComparedRun]]] = defaultdict(lambda: defaultdict(list))
        for entry in own:
            setting = tuple(setting_text(entry.settings.get(key)) for key in settings)
            rows[setting, entry.definition][entry.settings["seed"], entry.folds].append(entry)
        for (setting, _), blocks in rows.items():
            labels = {"dataset": names[data], **dict(zip(settings, setting, strict=True))}
            parts = [(seed, score_methods(block, keys)) for (seed, _), block in blocks.items()]
            yield _Row(labels, next(iter(blocks.values()))[0], parts)


def data_names(entries: Sequence[ComparedRun]) -> dict[str, str]:
    """A file's or an option's name. Equal names get the keys that differ, or else the folder."""
    firsts: dict[str, ComparedRun] = {}
    for entry in entries:
        firsts.setdefault(entry.data, entry)
    namesakes = defaultdict(list)
    for entry in firsts.values():
        name = entry.settings["dataset"]
        namesakes[Path(entry.settings["dataset.path"]).name if name == "file" else name].append(
            entry
        )
    names: dict[str, str] = {}
    for name, alike in namesakes.items():
        keys = differing([entry.settings for entry in alike])
        keys = [key for key in keys if key.startswith("dataset.") and key not in NAMING_KEYS]
        own = [
            settings_text({key.removeprefix("dataset."): e.settings.get(key) for key in keys})
            for e in alike
        ]
        if len(set(own)) < len(own):
            own = [f"({entry.run.folder})" for entry in alike]
        names |= {e.data: f"{name} {text}".rstrip() for e, text in zip(alike, own, strict=True)}
    return names


def _grouped(methods: Sequence[Method]) -> list[Method]:
    """By their first key, then their second; each key's values in the sweep's order."""
    values = dict.fromkeys(value for method in methods for value in method)
    order = {value: position for position, value in enumerate(values)}
    return sorted(methods, key=lambda method: [order[value] for value in method])


def _method_names(methods: Sequence[Method], short: bool) -> dict[Method, str]:
    """Short names that would be alike, or clash with another column's, are written in full."""
    full = {m: " ".join(f"{key}={value}" for key, value in m) or "others" for m in methods}
    if not short:
        return full
    names = {method: _short_name(method) or "others" for method in full}
    taken = Counter([*names.values(), *(f"{n}_std" for n in names.values()), "dataset", "metric"])
    return {method: name if taken[name] == 1 else full[method] for method, name in names.items()}


def _short_name(method: Method) -> str:
    """Such as `logistic C=0.1 + smote`."""
    groups = defaultdict(list)
    for key, value in method:
        group, _, parameter = key.partition(".")
        groups[group].append(f"{parameter}={value}" if parameter else value)
    return " + ".join(" ".join(words) for words in groups.values())
