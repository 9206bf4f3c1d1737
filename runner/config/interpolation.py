"""Resolve `${...}` with OmegaConf. In the user's own text, what doesn't resolve stays as typed."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import InterpolationToMissingValueError, OmegaConfBaseException

from runner.config.files import select
from runner.config.nesting import check_depth, check_override
from runner.config.text_keys import holds_text
from runner.errors import ConfigError

PENDING = "???"
"""In a context, the value of a swept key. What refers to it is resolved per candidate."""
_REFERENCE = re.compile(r"\$\{\s*(?:oc\.select:\s*)?(\.*)([\w.]+)")
_MOST_REFERENCES = 2_000


def interpolations(value: Any) -> Iterator[str]:
    if isinstance(value, str) and "${" in value:
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from interpolations(item)


def require_values(value: Any, key: str) -> None:
    """Refuse Hydra's mark for a value that has to be given. In a list of texts, it is text."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            require_values(item, f"{key}.{name}")
    elif isinstance(value, list) and not holds_text(key):
        for item in value:
            require_values(item, key)
    elif value == PENDING:
        raise ConfigError(f"{key} is {PENDING}, so it has to be given.", f"Set {key}=VALUE.")


def resolve(value: Any, key: str, context: Mapping[str, Any], waits: bool = True) -> Any:
    """`value`, which lies at `key`, with its interpolations looked up in `context`.

    If it `waits`, those of a pending value are left for later.
    """
    if not any(interpolations(value)):
        return value
    if not OmegaConf.has_resolver("now"):
        OmegaConf.register_new_resolver("now", lambda pattern: datetime.now().strftime(pattern))
    root = OmegaConf.create(_map_texts(context, "", _parsable))

    def look_up(text: str, at: str) -> Any:
        _check_references(text, at, context)
        # A sibling of the key, so that a relative ${.name} finds its neighbours.
        probe = ".".join([*at.split(".")[:-1], "_probe_"])
        parent = OmegaConf.select(root, probe.rpartition(".")[0], default=None)
        probe = probe if OmegaConf.is_dict(parent) else "_probe_"
        try:
            OmegaConf.update(root, probe, text, merge=False, force_add=True)
            found = OmegaConf.select(root, probe)
            return (
                OmegaConf.to_container(found, resolve=True) if OmegaConf.is_config(found) else found
            )
        except InterpolationToMissingValueError as error:
            if waits or holds_text(at):
                return text
            raise ConfigError(
                f"{at}={text} refers to a key that is {PENDING}.", "Give that key a value."
            ) from error
        except (OmegaConfBaseException, RecursionError) as error:
            if holds_text(at):
                return text
            raise ConfigError(f"can't resolve {at}={text}: {str(error).splitlines()[0]}") from error

    return _map_texts(value, key, look_up)


def _check_references(text: str, key: str, context: Mapping[str, Any]) -> None:
    """OmegaConf follows a reference each time that it meets it. It stops at a circle by itself."""
    pending, count = [(text, [key])], 0
    while pending:
        text, path = pending.pop()
        for dots, name in _REFERENCE.findall(text):
            name = ".".join([*(path[-1].split(".")[: -len(dots)] if dots else ()), name])
            if (count := count + 1) > _MOST_REFERENCES:
                raise ConfigError(f"{key} needs more than {_MOST_REFERENCES:,} interpolations.")
            if name not in path:
                check_depth(len(path), f"the interpolation in {key}")
                inner = interpolations(select(context, name))
                pending += [(each, [*path, name]) for each in inner]


def _parsable(text: str, key: str) -> str:
    check_override(key, text.replace("'", "").replace('"', ""))
    try:
        OmegaConf.create([text])
    except OmegaConfBaseException:
        return text.replace("${", "\\${")
    return text


def _map_texts(value: Any, key: str, function: Callable[[str, str], Any]) -> Any:
    if isinstance(value, Mapping):
        return {k: _map_texts(v, f"{key}.{k}".strip("."), function) for k, v in value.items()}
    if isinstance(value, list):
        return [_map_texts(item, key, function) for item in value]
    return function(value, key) if isinstance(value, str) and "${" in value else value
