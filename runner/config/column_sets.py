"""`dataset.columns` and `dataset.drop` as lists of lists: sets that are candidates of one run.

The sets stay in the `dataset` node, so the table is read once, with every column that some set
keeps, and has one holdout and one set of folds. A set goes by its label, as an option by its name.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from runner.config.files import select
from runner.errors import ConfigError
from runner.formatting import setting_value
from runner.option import Meta, Node
from runner.spec import COLUMN_SET, SET_KEYS, Interval, Step, Values, column_sets
from runner.wording import as_list

ColumnSets = dict[str, dict[str, list[str] | None]]
"""For each key, its sets by label. None keeps every column."""

_LONGEST_LABEL = 40


def swept_sets(config: Node) -> ColumnSets:
    found = {}
    for key in SET_KEYS:
        if sets := column_sets(given := select(config, key)):
            if any(isinstance(name, list | dict) for each in sets for name in as_list(each)):
                raise ConfigError(f"{key} takes a list of columns, or a list of such lists.")
            sets = [None if each is None else list(map(str, as_list(each))) for each in sets]
            labels = list(map(str, given)) if isinstance(given, Mapping) else _labels(key, sets)
            found[key] = dict(zip(labels, sets, strict=True))
    return found


def _labels(key: str, sets: Sequence[list[str] | None]) -> list[str]:
    """As they were typed. If that is long: by what each adds to those in all, or what it lacks."""
    listed = [each for each in sets if each is not None]
    union = list(dict.fromkeys(name for each in listed for name in each))
    common = set(union).intersection(*listed)

    def shortened(own: list[str]) -> str:
        lacking = [name for name in union if name not in own]
        added = _text([*(["..."] if common else []), *(n for n in own if n not in common)])
        if len(added) <= _LONGEST_LABEL:
            return added
        return min(added, f"all but {_text(lacking)}" if lacking else "all listed", key=len)

    label = _text if max(map(len, map(_text, listed))) <= _LONGEST_LABEL else shortened
    whole = "all" if key == "dataset.columns" else "[]"
    return [whole if each is None else label(each) for each in sets]


def _text(names: list[str]) -> str:
    return str(setting_value(names))


def set_step(sets: ColumnSets, labels: Mapping[str, str]) -> tuple[Step, ...]:
    """A set that keeps every column needs no step."""
    chosen: dict[str, Any] = {key: sets[key][label] for key, label in labels.items()}
    params = {key.partition(".")[2]: names for key, names in chosen.items() if names is not None}
    if not params.get("drop"):
        params.pop("drop", None)
    meta = Meta(name="columns")
    return (Step(COLUMN_SET, meta.name, "runner.ColumnSet", params, meta=meta),) if params else ()


def set_labels(config: Node, steps: Sequence[Step]) -> dict[str, str]:
    """For each key that the run lists sets for, a candidate's own."""
    own = next((step.params for step in steps if step.group == COLUMN_SET), {})
    return {
        key: next(
            k for k, names in sets.items() if (names or None) == own.get(key.partition(".")[2])
        )
        for key, sets in swept_sets(config).items()
    }


def without_other_sets(config: Node, pipelines: Sequence[Sequence[Step]]) -> Node:
    """The rules that leave only these candidates' sets. The others stay listed, as the folds keep
    together the rows that are equal in all of their columns."""
    used = {pair for steps in pipelines for pair in set_labels(config, steps).items()}
    rules = [
        {key: others}
        for key, sets in swept_sets(config).items()
        if (others := [label for label in sets if (key, label) not in used])
    ]
    return {"exclude": rules} if rules else {}


def more_sets(held: Any, values: Values) -> list[Any] | None:
    """A saved key's sets, and after them those of an override. None unless both list sets without
    names. A key that was never set has the one set of all columns."""
    given = None if isinstance(values, Interval) or len(values) > 1 else values[0]
    if column_sets(given) != given or not given or column_sets(held) != held:
        return None
    return [*(held or [None]), *(each for each in given if each not in (held or [None]))]
