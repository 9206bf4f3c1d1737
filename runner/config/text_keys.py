"""Which keys hold the user's own text (paths, column names, labels, formulas), taken as typed.

Hydra's grammar and YAML would both rewrite such text: `2023_01` into 202301, `yes` into true.
"""

TEXT_KEYS = frozenset(
    [
        *(f"dataset.{name}" for name in ("path", "target", "positive", "query", "sheet")),
        *(f"dataset.{name}" for name in ("id", "group", "time", "weight", "url", "sql")),
        *(f"dataset.{name}" for name in ("encoding", "separator", "decimal", "date_format")),
        *("validation.path", "model.group", "output_dir", "hydra.run.dir", "hydra.sweep.dir"),
        *(f"features.{name}" for name in ("formula", "where", "separator", "name", "other")),
        "features.pattern",
        *("executor.address", "tracker.uri", "tracker.experiment"),
        *("name", "note", "run", "candidate", "by", "against", "cluster", "mixed.group"),
        *("test.value", "test.by", "test.subject"),
    ]
)
"""One piece of text each. A comma in it is a comma."""

TEXT_LIST_KEYS = frozenset(
    [
        *(f"dataset.{name}" for name in ("drop", "missing", "coordinates", "types", "levels")),
        *(f"dataset.{name}" for name in ("names", "not_missing")),
        *(f"features.{name}" for name in ("by", "groups", "labels", "replace", "stop_words")),
        "features.expressions",
        *("formula", "reference", "mixed.slopes", "model.slopes", "test.levels"),
    ]
)
"""Text, or lists and mappings of it. So is every key that ends in `columns` or `column`."""


def holds_text(key: str) -> bool:
    parts = key.split(".")
    return (
        key in TEXT_KEYS
        or key in TEXT_LIST_KEYS
        or ".".join(parts[:2]) in TEXT_LIST_KEYS
        or not {"columns", "column"}.isdisjoint(parts)
    )
