"""A run's config and manifest, without what belongs to the machine that made it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from runner.config.files import FILE_KEYS, PACKAGED, merge, nest, read_yaml, select
from runner.config.settings import Settings
from runner.option import Node
from runner.passwords import hide_passwords
from runner.runs.run import Run
from runner.spec import STEP_GROUPS

_SAVED_KEYS = ("format", "sweep", "options", "fixed", "exclude", "pair")
_QUERY_KEYS = ("dataset.url", "dataset.sql")


def portable_config(config: Node) -> Node:
    """It runs on local workers, logs nowhere, and reads a query's saved rows. The user's own keys
    are left out: they may hold anything, and whatever used them is resolved."""
    known = {
        *_SAVED_KEYS,
        *Settings.key_names(),
        *STEP_GROUPS,
        *read_yaml(PACKAGED / "config.yaml"),
    }
    kept = {key: value for key, value in config.items() if key in known}
    kept["executor"] = _packaged("executor", "local") | {
        "timeout": config["executor"].get("timeout")
    }
    kept["tracker"] = _packaged("tracker", "none")
    if kept["dataset"].get("url"):
        kept["dataset"] = kept["dataset"] | {"url": None, "sql": None}
    return kept


def _packaged(group: str, name: str) -> Node:
    return merge(read_yaml(PACKAGED / group / f"{name}.yaml"), nest("_meta_.name", name))


def without_passwords(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_passwords(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_passwords(item) for item in value]
    return hide_passwords(value) if isinstance(value, str) else value


def local_values(value: Any, key: str = "") -> Iterator[str]:
    """A note for each parameter that holds a password, or a path of this machine."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from local_values(item, f"{key}.{name}".strip("."))
    elif isinstance(value, list):
        for item in value:
            yield from local_values(item, key)
    elif isinstance(value, str) and hide_passwords(value) != value:
        yield f"warning: the password in {key} is left out, so that step won't run as it did."
    elif isinstance(value, str) and _is_local_path(value):
        yield (
            f"warning: {key} is a path of this machine, {value}. It stays in the config, "
            "as it is part of a candidate's id, and its file is not in the bundle."
        )


def _is_local_path(text: str) -> bool:
    path = Path(text)
    try:
        return path.is_absolute() and len(path.parts) > 2 and path.exists()
    except (OSError, ValueError):
        return False


def portable_manifest(run: Run, config: Node, inputs: dict[str, str]) -> dict[str, Any]:
    """`config` is the portable one."""
    held = run.manifest
    varied = {
        key: inputs.get(key, value) if key in FILE_KEYS else value
        for key, value in held["varied"].items()
        if key not in _QUERY_KEYS
        and key.partition(".")[0] in config.keys() - {"executor", "tracker"}
    }
    data = {key: held["data"].get(key) for key in ("sha256", "test_sha256", "rows")}
    test_file = select(held, "data.reading.test.sha256")
    return {
        "data": {**data, "reading": {"test": {"sha256": test_file}}},
        **{key: held[key] for key in ("folds_sha256", "versions", "platform")},
        "resumed": bool(held.get("resumed")),
        "varied": without_passwords(varied),
    }
