"""Find and read the user's own modules, without running any."""

import ast
import hashlib
import re
import site
import sys
import sysconfig
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from runner.errors import ConfigError

_NEVER_OWN = {"runner", "__main__"}


class OwnModule(NamedTuple):
    path: str
    """From the folder that it is imported from, such as `steps/scalers.py`."""
    source: bytes
    file: str
    """Its `__file__`, beside which it may look for other files."""

    @property
    def name(self) -> str:
        return module_name(self.path)

    @property
    def is_package(self) -> bool:
        return PurePosixPath(self.path).name == "__init__.py"

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.source).hexdigest()

    def imports(self, only_at_top: bool = False) -> Iterator[str]:
        """Every name that may be a module that it imports, by default in functions too."""
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.source)
        except (SyntaxError, ValueError):
            return  # importing it will say so
        for node in tree.body if only_at_top else ast.walk(tree):
            match node:
                case ast.Import(names=names):
                    yield from (alias.name for alias in names)
                case ast.ImportFrom(module=module, names=names, level=level):
                    package = PurePosixPath(self.path).parts[:-level] if level else ()
                    base = ".".join(filter(None, [*package, module]))
                    yield from (f"{base}.{alias.name}" for alias in names)
                case ast.Call(
                    func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
                    args=[ast.Constant(value=str(name)), *_],
                ):
                    yield name
                case ast.Assign(
                    targets=[ast.Name(id="__all__")],
                    value=ast.List(elts=items) | ast.Tuple(elts=items),
                ) if self.is_package:
                    named = (item.value for item in items if isinstance(item, ast.Constant))
                    yield from (f"{self.name}.{name!s}" for name in named)


PICKLED: dict[str, OwnModule] = {}
"""The modules that this process has written for values that had none. Their names never repeat."""


def pickled_name(path: str) -> str | None:
    """The name of the value, if this is such a module's path."""
    found = re.fullmatch(r"pickled_(\w+)_[0-9a-f]{16}\.py", path)
    return found[1] if found else None


def module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def with_parents(name: str) -> list[str]:
    """`a.b` as `a` and `a.b`."""
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]


def hashes(modules: Iterable[OwnModule]) -> dict[str, str]:
    return {module.path: module.sha256 for module in sorted(modules)}


def read_module(name: str, finders: Iterable[object]) -> OwnModule | None:
    """As a new process would find it now. None for a library's, and for what has no source."""
    top, *inner = name.split(".")
    if not top or top in _NEVER_OWN:
        return None
    spec = _top_level(top, finders)
    if spec is None:
        return None
    file = Path(spec.origin) if spec.origin and spec.has_location else None
    folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
    for part in inner:
        files = (f for at in folders for f in (at / part / "__init__.py", at / f"{part}.py"))
        file = next((file for file in files if file.is_file()), None)
        folders = [at / part for at in folders]
    if file is None or file.suffix != ".py":
        return None
    path = "/".join([top, *inner]) + ("/__init__.py" if file.name == "__init__.py" else ".py")
    if not file.is_file() or _is_installed(file, path):
        return None
    try:
        return OwnModule(path, file.read_bytes(), str(file.absolute()))
    except OSError as error:
        raise ConfigError(f"can't read {file}: {error.strerror}.") from error


def can_be_found(name: str) -> bool:
    return _top_level(name.partition(".")[0], sys.meta_path) is not None


def _top_level(name: str, finders: Iterable[object]) -> ModuleSpec | None:
    specs = (finder.find_spec(name, None) for finder in finders if hasattr(finder, "find_spec"))
    return next((spec for spec in specs if spec is not None), None)


def _is_installed(file: Path, path: str) -> bool:
    """A package that is installed as editable lies elsewhere, and so counts as the user's own."""
    root = file.parents[path.count("/")]
    in_packages = {"site-packages", "dist-packages"}.intersection(root.parts)
    if in_packages or root.resolve() in _library_folders():
        return True
    # As after `pip install --target`.
    records = (metadata.Distribution.at(info).files or () for info in root.glob("*.dist-info"))
    return any(entry.as_posix() == path for record in records for entry in record)


@cache
def _library_folders() -> set[Path]:
    own = (sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
    return {Path(folder).resolve() for folder in (*own, *site.getsitepackages())}
