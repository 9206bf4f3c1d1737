"""Turn a config's `_target_` into the object that it names."""

import inspect
import pkgutil
import sys
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from runner.errors import ConfigError, install_hint
from runner.object_nodes import MARK
from runner.own_code.imports import active_imports

_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
"""Booleans in YAML, but on the command line text, which would count as true."""

SHIPPED: dict[str, Any] = {}
"""In a worker: the classes of the user's script or notebook, which can't be imported there."""


_added_folders: list[str] = []


def allow_imports_from(*folders: str | Path | None) -> None:
    """Let a `_target_` name a module in `folders`, after everything that is installed.

    They replace those of the last call, which may have other modules of the same names.
    """
    sys.path[:] = [path for path in sys.path if path not in _added_folders]
    wanted = (str(Path(folder).expanduser().resolve()) for folder in folders if folder)
    _added_folders[:] = [path for path in dict.fromkeys(wanted) if path not in sys.path]
    sys.path.extend(_added_folders)


def locate(target: str, extra: str | None = None) -> Any:
    if target in SHIPPED:
        return SHIPPED[target]
    module, _, name = target.rpartition(".")
    if imports := active_imports():
        imports.needed_by(module)
    try:
        # With the colon, an import that fails inside the module is reported as it is.
        return pkgutil.resolve_name(f"{module}:{name}")
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        if extra is not None:
            raise ConfigError(
                f"{target} needs the {extra} extra, which is not installed.",
                install_hint(extra),
            ) from error
        raise ConfigError(
            f"can't import _target_ {target}: {error}.",
            "Its module must be installed, or lie in the working or the config folder.",
        ) from error


@cache
def parameters(maker: Any) -> Mapping[str, Any]:
    """The names that a class or function takes, with their defaults."""
    found = inspect.signature(maker).parameters.values()
    named = {p.name: p.default for p in found if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    takes_more = any(p.kind is p.VAR_KEYWORD for p in found)
    if (
        takes_more
        and hasattr(maker, "get_params")
        and inspect.Parameter.empty not in named.values()
    ):
        return {**maker().get_params(deep=False), **named}
    return named


def instantiate(node: Mapping[str, Any], *, seed: int | None = None, **more: Any) -> Any:
    """Call `_target_` with the node's other keys, and likewise for the nodes inside it.

    `seed` becomes every `random_state` left unset. `_partial_: true` gives the function itself.
    """
    maker = locate(node["_target_"], node.get("_meta_", {}).get("extra"))
    if node.get(MARK) == "itself":
        return maker
    known = parameters(maker)
    arguments = {k: _value(v, seed) for k, v in node.items() if not k.startswith("_")} | more
    for name, value in arguments.items():
        if isinstance(value, list) and isinstance(known.get(name), tuple):
            arguments[name] = tuple(value)
        elif isinstance(value, str) and type(known.get(name)) is bool:
            arguments[name] = _SWITCHES.get(value.lower(), value)
    unseeded = arguments.get("random_state") is None and arguments.get("random_seed") is None
    if seed is not None and "random_state" in known and unseeded:
        arguments["random_state"] = seed
    if node.get("_partial_"):
        return partial(maker, **arguments)
    made = maker(**arguments)
    if "_output_" in node:
        made.set_output(transform=node["_output_"])
    return made


def _value(value: Any, seed: int | None) -> Any:
    if isinstance(value, Mapping):
        if "_target_" in value:
            return instantiate(value, seed=seed)
        if MARK in value:
            return {"tuple": tuple, "dict": dict}[value[MARK]](_value(value["items"], seed))
        return {key: _value(item, seed) for key, item in value.items()}
    return [_value(item, seed) for item in value] if isinstance(value, list) else value
