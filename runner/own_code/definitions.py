"""Give any value a name that a `_target_` can hold.

What can't be imported, such as a lambda or a notebook's class, is pickled into a module that is
named after its content. That is then one more of the user's own modules: the workers get it, a run
keeps it under `code/`, and a bundle holds it.
"""

import base64
import io
import re
import sys
import zlib
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from runner.errors import ConfigError
from runner.names import public_name
from runner.own_code.fingerprint import fingerprint, is_by_value, names_used
from runner.own_code.sources import PICKLED, OwnModule, can_be_found, with_parents

_SOURCE = '''"""{name} has no module of its own, so it is kept here as a pickle."""

import base64
import pickle
import sys
import zlib

if {has_code} and sys.version_info[:2] != ({major}, {minor}):
    raise ImportError("it was defined in Python {major}.{minor}, and runs in no other")


def _needs():
    import {modules}


def _load():
    return pickle.loads(zlib.decompress(base64.b64decode(_PICKLE)))


_PICKLE = """
{pickle}
"""
{name} = {value}
'''


def importable_name(value: Any) -> str | None:
    """The shortest name under which a new process would find this very function or class."""
    home, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if not isinstance(home, str) or not isinstance(name, str) or _is_unreachable(home):
        return None
    holding = (m for m in with_parents(home) if vars(sys.modules.get(m, sys)).get(name) is value)
    return next((public_name(f"{module}.{name}") for module in holding), None)


def name_of(definition: Callable[..., Any]) -> str:
    """The `_target_` of a function or a class."""
    return importable_name(definition) or _pickled(definition, "_load()")


def maker_of(value: Any, name: str | None = None) -> str:
    """The `_target_` of a function that returns a new copy of the value."""
    return _pickled(value, "_load", name)


def _is_unreachable(module: str) -> bool:
    """Whether it is the script, or a file that was loaded by its path."""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module == "__main__" or (file.endswith(".py") and not can_be_found(module))


def _pickled(value: Any, expression: str, name: str | None = None) -> str:
    pickler = _Pickler(file := io.BytesIO())
    try:
        pickler.dump(value)
        content = fingerprint([value, expression])
    except Exception as error:  # pickling runs anyone's code
        raise ConfigError(
            f"can't keep {name or getattr(value, '__name__', type(value).__name__)} with the run: "
            f"{error}.",
            "It must not refer to an open file, a connection or a generator.",
        ) from error
    finally:
        for module in pickler.registered:
            cloudpickle.unregister_pickle_by_value(module)
    name = name or getattr(value, "__name__", "")
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        stem = "lambda" if isinstance(value, FunctionType) else type(value).__name__
        name = f"{re.sub(r'[^A-Za-z0-9]', '', stem)}_{content[:4]}"
    source = _SOURCE.format(
        name=name,
        has_code=pickler.has_code,
        major=sys.version_info[0],
        minor=sys.version_info[1],
        modules=", ".join(sorted(pickler.modules)),
        pickle=_as_lines(file.getvalue()),
        value=expression,
    )
    path = f"pickled_{name}_{content}.py"
    kept = OwnModule(path, source.encode(), path)
    return f"{PICKLED.setdefault(kept.name, kept).name}.{name}"


def _as_lines(pickled: bytes) -> str:
    return base64.encodebytes(zlib.compress(pickled, 1)).decode().rstrip()


class _Pickler(cloudpickle.Pickler):
    """Notes which modules the pickle needs, so that the user's own are kept as well."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules, self.has_code = {"cloudpickle"}, False
        self.registered: list[ModuleType] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self._needs(value.__name__)
        if not isinstance(value, FunctionType | type):
            return NotImplemented
        home = value.__module__ or "__main__"
        known = ("__main__", *cloudpickle.list_registry_pickle_by_value())
        if home not in known and _is_unreachable(home):
            cloudpickle.register_pickle_by_value(sys.modules[home])
            self.registered.append(sys.modules[home])
        if not is_by_value(reduced := super().reducer_override(value)):
            self._needs(home)
        elif isinstance(value, FunctionType):
            self.has_code = True
            self._needs(*names_used(value.__code__, "IMPORT_NAME"))
        else:
            # Under cloudpickle's own number for it, loading would rewrite the user's class.
            make, (*arguments, _, extra), *state = reduced
            return make, (*arguments, fingerprint(value), extra), *state
        return reduced

    def _needs(self, *modules: str) -> None:
        self.modules.update(m for m in modules if all(map(str.isidentifier, m.split("."))))
