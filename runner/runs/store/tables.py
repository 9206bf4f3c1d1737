"""The leaderboard and the fold scores, as views of the store."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.formatting import setting_value
from runner.runs.store.database import BLEND, Store
from runner.spec import Candidate, FoldResult
from runner.wording import bounded_text

_STATUS_ORDER = ("ok", "eliminated", "pending", "failed", "skipped")
_NUMBER = re.compile(r"[-+]?\d[\d.e+-]*")


def scores_table(store: Store) -> pd.DataFrame:
    part, names = store.meta("scored_part"), list(store.metrics)
    numbers = store.split_numbers(part)
    found = _by_candidate(store.results(part), numbers)
    rows = [
        [candidate.id, *numbers[result.split], *(result.scores.get(name) for name in names)]
        for candidate in store.candidates()
        for result in found[candidate.id]
    ]
    return _typed(pd.DataFrame(rows, columns=["id", "repeat", "fold", *names]), names)


def results_table(store: Store) -> pd.DataFrame:
    """Best first. Only a candidate that has a score on every fold gets a rank."""
    part, names, keys = store.meta("scored_part"), list(store.metrics), store.meta("keys")
    numbers = store.split_numbers(part)
    found = _by_candidate(store.results(part), numbers)
    candidates, eliminated = store.candidates(), store.eliminated()
    diagnostics = store.diagnostics()
    for name, results in found.items():  # a clustering's numbers of clusters and of noise rows
        if counts := results[0].facts.get("counts"):
            diagnostics[name] = {**counts, **diagnostics.get(name, {})}
    for name, threshold in _thresholds(store, found if part == "cv" else None).items():
        diagnostics[name] = {"chosen_threshold": threshold, **diagnostics.get(name, {})}
    for name, progress in _progress(store, found).items():
        diagnostics[name] = {**progress, **diagnostics.get(name, {})}
    rows = [
        _row(c, found[c.id], len(numbers), names, eliminated.get(c.id), diagnostics.get(c.id, {}))
        for c in candidates
    ]
    scores = [column for name in names for column in (name, f"{name}_std")]
    measured = dict.fromkeys(
        key for values in diagnostics.values() for key in values if key != "note"
    )
    table = pd.DataFrame(
        rows, columns=["id", "status", *scores, *measured, "folds", "fit_seconds", "note"]
    )
    table = _typed(table, [*scores, "fit_seconds"])
    table = _typed(table, measured.keys() & {"clusters", "noise", "train_rows"}, "Int64")
    for position, key in enumerate(keys, 2):
        table.insert(position, key, key_column(key, candidates))
    if "model" not in keys and any(candidate.members for candidate in candidates):
        table.insert(2, "model", pd.Series([c.model.name for c in candidates], dtype="str"))
    pooled = store.meta("pooled_scores", {})
    for name, values in pooled.items():
        at = table.columns.get_loc(f"{name}_std") + 1
        table.insert(at, f"{name}_pooled", table["id"].map(values).astype(float))
    ranking = f"{names[0]}_pooled" if names[0] in pooled else names[0]
    return _ranked(table, ranking, store.metrics[names[0]].meta.sign, preferred_blend(store))


def _typed(table: pd.DataFrame, names: Iterable[str], kind: Any = float) -> pd.DataFrame:
    """`astype` takes the whole table apart, even if no column has to change."""
    types = table.dtypes
    others = {name: kind for name in names if types[name] != kind}
    return table.astype(others) if others else table


def preferred_blend(store: Store) -> str | None:
    """Its id, if it ranks first whatever its score."""
    return (store.meta(BLEND) or {}).get("preferred")


def ranked_candidates(store: Store, results: pd.DataFrame | None = None) -> list[Candidate]:
    """Those that have a rank, best first. `results` is the leaderboard, if it is at hand."""
    table = results_table(store) if results is None else results
    candidates = {c.id: c for c in store.candidates()}
    return [candidates[name] for name in table["id"][table["rank"].notna()]]


def blend_and_single(ranked: Sequence[Candidate]) -> tuple[Candidate, Candidate] | None:
    """The run's blend, if it has one with a rank, and the best of the other candidates."""
    blend = next((candidate for candidate in ranked if candidate.members), None)
    return (blend, next(c for c in ranked if not c.members)) if blend else None


def _progress(store: Store, found: Mapping[str, list[FoldResult]]) -> dict[str, dict[str, Any]]:
    """How far each candidate got, if `search=halving` dropped any."""
    if not (reached := store.meta("reached")):
        return {}
    full = store.meta("train_rows")
    return {name: {"train_rows": full} for name in found} | {
        name: {"train_rows": rows, "sample_score": score} for name, (rows, score) in reached.items()
    }


def _thresholds(store: Store, found: Mapping[str, list[FoldResult]] | None) -> dict[str, float]:
    """The median of those that each candidate's folds chose."""
    if found is None:
        found = _by_candidate(store.results("cv"), store.split_numbers("cv"))
    chosen = {
        name: [result.facts["threshold"] for result in results if "threshold" in result.facts]
        for name, results in found.items()
    }
    return {name: float(np.median(values)) for name, values in chosen.items() if values}


def _by_candidate(
    results: Iterable[FoldResult], order: Iterable[str]
) -> dict[str, list[FoldResult]]:
    """In the folds' order, so that a mean doesn't depend on which fold finished first."""
    position = {key: index for index, key in enumerate(order)}
    found = defaultdict(list)
    for result in sorted(results, key=lambda result: position[result.split]):
        found[result.candidate].append(result)
    return found


def _row(
    candidate: Candidate,
    results: Sequence[FoldResult],
    folds: int,
    names: Sequence[str],
    eliminated: str | None,
    diagnostics: Mapping[str, Any],
) -> dict[str, Any]:
    errors = [result.error for result in results if result.error]
    row = {**diagnostics, "id": candidate.id, "folds": len(results) - len(errors)}
    if candidate.skipped or errors:
        status = "skipped" if candidate.skipped else "failed"
        return {**row, "status": status, "note": candidate.skipped or _counted(errors, folds)}
    notes = _counted([note for result in results for note in result.notes], len(results))
    bounded = sum(result.facts.get("bounded", 0) for result in results)
    bounds = f"target_transform: {bounded_text(bounded)}" if bounded else None
    row["note"] = "; ".join(filter(None, [eliminated, notes, bounds, diagnostics.get("note")]))
    row["status"] = "eliminated" if eliminated else "ok" if len(results) == folds else "pending"
    if results and "sample_score" not in row:
        scores = np.array(
            [[result.scores.get(name) for name in names] for result in results], dtype=float
        )
        spreads = scores.std(axis=0, ddof=1) if len(results) > 1 else [np.nan] * len(names)
        for name, mean, spread in zip(names, scores.mean(axis=0), spreads, strict=True):
            row[name], row[f"{name}_std"] = mean, spread
        row["fit_seconds"] = sum(result.seconds for result in results)
    return row


def _counted(messages: Iterable[str], folds: int) -> str:
    """Messages that differ only in their numbers are said once."""
    alike = defaultdict(list)
    for message in messages:
        alike[_NUMBER.sub("", message)].append(message)
    return "; ".join(
        same[0] + (f" ({len(same)} of {folds} folds)" if len(same) < folds else "")
        for same in alike.values()
    )


def key_column(key: str, candidates: Sequence[Candidate]) -> pd.Series:
    """Blank where the key doesn't apply. Mixed values keep their types: 1 is not 1.0."""
    values = [setting_value(c.settings[key]) if key in c.settings else None for c in candidates]
    kinds = {type(value) for value in values if value is not None}
    if kinds == {int}:
        return pd.Series(values, dtype="Int64" if None in values else int)
    return pd.Series(
        values, dtype=float if kinds == {float} else "str" if kinds == {str} else object
    )


def _ranked(table: pd.DataFrame, metric: str, sign: int, preferred: str | None) -> pd.DataFrame:
    """Of equal scores, the candidate that the sweep named first comes first."""
    loss = -sign * table[metric].to_numpy(float)
    status = [_STATUS_ORDER.index(status) for status in table["status"]]
    order = [loss, status, table["id"] != preferred]
    if "sample_score" in table:  # scores compare only on the same rows
        order[1:1] = -sign * table["sample_score"], -table["train_rows"].fillna(0)
    table = table.iloc[np.lexsort(order)].reset_index(drop=True)
    ranked = (table["status"] == "ok") & table[metric].notna()
    table.insert(0, "rank", pd.Series(range(1, len(table) + 1), dtype="Int64").where(ranked))
    return table
