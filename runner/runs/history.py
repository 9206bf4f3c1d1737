"""The runs below a folder as one table. It reads their small files only, and runs none of them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any

import pandas as pd

from runner.errors import ConfigError, RunnerError
from runner.formatting import settings_text
from runner.runs.locate import FoundRun
from runner.runs.setup import Setup
from runner.runs.store.lock import is_locked
from runner.runs.store.manifest import read_json, read_manifest
from runner.spec import FORMAT
from runner.tasks import TASKS

STATES = ("finished", "running", "interrupted", "failed", "damaged", "newer")
_SCORES = ("cv", "corrected", "holdout")
_COLUMNS = (
    *("name", "run", "created", "state", "data", "target", "rows", "task", "winner", "id"),
    *("metric", *_SCORES, "changes", "note"),
)


class RunTable(pd.DataFrame):
    """A DataFrame that a notebook shows with its long texts whole."""

    def _repr_html_(self) -> str:
        from runner.reports.notebook import view
        from runner.reports.page import Table

        shown = pd.DataFrame(self).drop(columns=["target", "rows", "id"], errors="ignore")
        last = [name for name in ("corrected", "run", "created") if name in shown]
        shown = shown[[*shown.columns.drop(last), *last]].dropna(axis=1, how="all")
        return view([Table(shown) if len(self) else "No runs."])


def run_table(runs: Sequence[FoundRun]) -> pd.DataFrame:
    """Newest first, given the oldest first. `changes` is from the readable run before each."""
    rows, before = [], None
    for run in runs:
        created = run.created.astimezone().replace(tzinfo=None, microsecond=0)
        row: dict[str, Any] = {"name": run.name, "run": str(run.folder), "created": created}
        try:
            setup = Setup.read(run.folder, _checked_manifest(run))
            row |= _description(setup) | _outcome(run, setup)
            if before is not None:
                row["changes"] = "; ".join(setup.changes_since(before)) or "nothing"
            before = setup
        except RunnerError as error:
            written = run.manifest.get("format")
            newer = isinstance(written, int) and written > FORMAT
            row |= {"state": "newer" if newer else "damaged", "note": " ".join(str(error).split())}
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            row |= {
                "state": "damaged",
                "note": f"its files are not as they were written: {error!r}",
            }
        rows.append(row)
    table = pd.DataFrame(rows[::-1], columns=_COLUMNS)
    types = {**dict.fromkeys(_COLUMNS, "str"), **dict.fromkeys(_SCORES, float)}
    return table.astype(types | {"rows": "Int64", "created": "datetime64[s]"})


def _checked_manifest(run: FoundRun) -> dict[str, Any]:
    """Reading it again says what is wrong with it."""
    known = run.manifest.get("format") in range(1, FORMAT + 1)
    return run.manifest if known else read_manifest(run.folder)


def _description(setup: Setup) -> dict[str, Any]:
    manifest = setup.manifest
    told = {key: manifest.get(key) for key in ("target", "task", "note")}
    return {**told, "data": setup.data, "rows": int(manifest["data"]["rows"])}


def _outcome(run: FoundRun, setup: Setup) -> dict[str, Any]:
    if not (run.folder / "summary.json").is_file():
        stopped = "failed" if run.manifest.get("failure") else "interrupted"
        state = "running" if is_locked(run.folder) else stopped
        return {"state": state, "metric": setup.keys["metric"]}
    summary = read_json(run.folder / "summary.json")
    # Finding a single cluster is a result, though it can't be ranked.
    unranked = not summary["best"] and not TASKS[run.manifest["task"]].finds_clusters
    scores = (summary["cv"], (summary["corrected"] or {}).get("estimate"), summary["holdout"])
    return {
        "state": "failed" if unranked or summary.get("refit_error") else "finished",
        "winner": summary["best"] and _winner(summary["settings"], setup),
        "id": summary["best"],
        "metric": summary["metric"],
        **{name: score and float(score) for name, score in zip(_SCORES, scores, strict=True)},
    }


def _winner(settings: Mapping[str, Any], setup: Setup) -> str:
    others = {key: value for key, value in settings.items() if key != "model"}
    return f"{settings.get('model', setup.keys['model'])} {settings_text(others)}".rstrip()


def filtered(table: pd.DataFrame, texts: Mapping[str, str | None], since: Any) -> pd.DataFrame:
    """The rows that have each of the `texts` in its column, and were made from `since` on."""
    for column, text in texts.items():
        if text is not None:
            table = table.loc[[_matches(cell, str(text)) for cell in table[column]]]
    return table if since is None else table[table["created"] >= _local_time(since)]


def _matches(cell: Any, text: str) -> bool:
    """Whatever the case. A text with * or ? may also be a pattern for the whole cell."""
    if not isinstance(cell, str):
        return False
    cell, text = cell.casefold(), text.casefold()
    return text in cell or fnmatchcase(cell, text)


def _local_time(since: Any) -> datetime:
    try:
        return datetime.fromisoformat(str(since)).astimezone().replace(tzinfo=None)
    except ValueError:
        raise ConfigError(
            f'--since takes a date or a time, not "{since}".', "Write it as 2027-01-31T14:00."
        ) from None
