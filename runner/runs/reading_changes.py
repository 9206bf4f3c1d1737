"""Whether a fix to the reader changes a run's table. `now` is the manifest it would have today."""

from collections.abc import Mapping
from typing import Any

from runner.data.kinds.levels import match
from runner.data.labels import positive_by_name
from runner.data.reading import ColumnRule, Reading
from runner.runs.run import Run

Manifest = Mapping[str, Any]


def _rules(run: Run, now: Manifest) -> list[tuple[ColumnRule, ColumnRule]]:
    """Each column's rule then and now."""
    before, after = (Reading.parse(one["data"]["reading"]).columns for one in (run.manifest, now))
    return [(rule, after[name]) for name, rule in before.items() if name in after]


def tick_boxes(run: Run, now: Manifest) -> bool:
    return any(old.blank != new.blank for old, new in _rules(run, now))


def local_times(run: Run, now: Manifest) -> bool:
    queried = bool(run.settings.dataset.params["query"])
    return any(
        new.clock == "local" != old.clock and (queried or new.kind != "ignored")
        for old, new in _rules(run, now)
    )


def row_names(run: Run, now: Manifest) -> bool:
    return any(new.left_out and not old.left_out for old, new in _rules(run, now))


def rows(run: Run, now: Manifest) -> bool:
    before, after = run.manifest["data"], now["data"]
    read = {
        one["rows"] + one["test_rows"] + sum(one["reading"]["dropped_rows"].values())
        for one in (before, after)
    }
    same_columns = before["columns"].keys() <= after["columns"].keys()
    return before["sha256"] == after["sha256"] and (len(read) > 1 or not same_columns)


def positive_class(run: Run, now: Manifest) -> bool:
    if None in (now["positive"], run.manifest["positive"]):
        return False
    named = positive_by_name([str(label) for label in now["classes"]])
    return (
        named is not None and now["classes"][named] == now["positive"] != run.manifest["positive"]
    )


def spellings(run: Run, now: Manifest) -> bool:
    return any(
        any(match([level for level in old.levels if level not in new.levels], new.levels))
        for old, new in _rules(run, now)
    )
