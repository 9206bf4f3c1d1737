"""The names under which runs store our classes and functions, whichever module holds them.

`names.txt` is the table. Configs and saved models name things by their public name. An import
finder serves those names and the ones that earlier formats stored, so that plain `joblib.load`
opens any saved model.
"""

import pkgutil
import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple


class Name(NamedTuple):
    public: str
    home: str
    earlier: list[str]


@cache
def table() -> dict[str, Name]:
    """Each row, under every one of its names."""
    lines = Path(__file__).with_name("names.txt").read_text("utf-8").splitlines()
    rows = [[f"runner.{word}" for word in line.split()] for line in lines if line[:1].isalpha()]
    return {name: Name(row[0], row[1], row[2:]) for row in rows for name in row}


def public_name(name: str) -> str:
    """A name that is not ours stays as it is."""
    return table()[name].public if name in table() else name


def first_name(name: str) -> str:
    """The name that was released first. Ids hash it, so that they never change."""
    row = table().get(name)
    return name if row is None else [*row.earlier, row.public][0]


def with_names(value: Any, rename: Callable[[str], str] = public_name, named: bool = False) -> Any:
    """A config, or any part of one, with each `_target_` renamed."""
    if isinstance(value, Mapping):
        return {
            key: with_names(item, rename, named or str(key).endswith("_target_"))
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [with_names(item, rename, named) for item in value]
    return rename(value) if named and isinstance(value, str) else value


def pickled(model: Any) -> bytes:
    """With public names for our classes, and with the code of those from a script or notebook."""
    import io

    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, type | type(pickled)):
                row = table().get(f"{value.__module__}.{value.__qualname__}")
                if row is not None:
                    return pkgutil.resolve_name, (_with_colon(row.public),)
            return super().reducer_override(value)

    Pickler(file := io.BytesIO()).dump(model)
    return file.getvalue()


def _with_colon(name: str) -> str:
    return ":".join(name.rsplit(".", 1))


def _look_up(module: str, attribute: str) -> Any:
    name = f"{module}.{attribute}"
    if name not in table() or table()[name].home == name:
        raise AttributeError(f"module {module!r} has no attribute {attribute!r}")
    return pkgutil.resolve_name(_with_colon(table()[name].home))


@cache
def _modules() -> set[str]:
    moved = [name.split(".") for name, row in table().items() if name != row.home]
    return {".".join(parts[:end]) for parts in moved for end in range(2, len(parts))}


class _Finder:
    """Lets each module in the table answer for its names there, and makes those with no file."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith("runner.") or name not in _modules():
            return None
        spec: Any = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        spec.loader.create_module = self.create_module
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        vars(module)["__getattr__"] = partial(_look_up, spec.name)
        return module

    def exec_module(self, module: ModuleType) -> None:
        """A module with no file has nothing to run."""


def install_finder() -> None:
    sys.meta_path.insert(0, _Finder())
