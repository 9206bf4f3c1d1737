"""Import the user's modules from source that was read once, apart from the process's own imports.

What a notebook has imported may be older than the file, and a file may change during a run. So a
command reads each module once. That source is what it runs, what its workers run, and what its run
keeps. While it does, the process's own modules of those names are set aside; they are put back
untouched.
"""

import builtins
import copyreg
import importlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from runner.own_code.sources import PICKLED, OwnModule, read_module, with_parents

_ACTIVE: ContextVar["OwnImports | None"] = ContextVar("own_imports", default=None)


class OwnImports:
    """A module comes from `fixed`; or else from its file as it is now; or else from `spare`."""

    def __init__(self, fixed: Iterable[OwnModule] = (), spare: Iterable[OwnModule] = ()) -> None:
        self._served = {module.name: module for module in fixed}
        self._spare = {module.name: module for module in spare}
        self._needs: dict[str, tuple[OwnModule, ...]] = {}
        self._loaded: dict[str, ModuleType] = {}
        self._aside: dict[str, ModuleType] = {}

    @contextmanager
    def in_use(self) -> Iterator["OwnImports"]:
        if _ACTIVE.get() is self:
            yield self
            return
        importlib.invalidate_caches()
        earlier, self._aside = self._aside, _take_out(self._packages())
        sys.modules.update(self._loaded)
        sys.meta_path.insert(0, self)
        token = _ACTIVE.set(self)
        try:
            yield self
        finally:
            _ACTIVE.reset(token)
            sys.meta_path.remove(self)
            self._loaded = _take_out(self._packages())
            sys.modules.update(self._aside)
            self._aside = earlier

    def serves(self, modules: Iterable[OwnModule]) -> bool:
        return all(self._served.get(module.name) == module for module in modules)

    def needed_by(self, name: str) -> tuple[OwnModule, ...]:
        """The user's modules that importing `name` may run. From now on they are served here."""
        if name not in self._needs:
            self._needs[name] = found = tuple(self._follow(name))
            new = {module.name.partition(".")[0] for module in found} - self._packages()
            self._aside |= _take_out(new)
            self._served |= {module.name: module for module in found}
        return self._needs[name]

    def read(self, name: str) -> OwnModule | None:
        finders = [finder for finder in sys.meta_path if not isinstance(finder, OwnImports)]
        found = self._served.get(name) or read_module(name, finders)
        return found or self._spare.get(name) or PICKLED.get(name)

    def _follow(self, start: str) -> Iterator[OwnModule]:
        waiting, seen = with_parents(start), set()
        while waiting:
            if (name := waiting.pop()) in seen:
                continue
            seen.add(name)
            if module := self.read(name):
                yield module
                waiting += [parent for each in module.imports() for parent in with_parents(each)]

    def _packages(self) -> set[str]:
        return {name.partition(".")[0] for name in self._served}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        inside = [each for each in self._served.values() if name in with_parents(each.name)]
        if not inside:
            return None
        module = self._served.get(name)
        spec = ModuleSpec(name, self, origin=module and module.file)  # type: ignore[arg-type]
        spec.has_location = module is not None
        if module is None:  # a folder without an __init__.py
            depth = inside[0].path.count("/") - name.count(".") - 1
            spec.submodule_search_locations = [str(Path(inside[0].file).parents[depth])]
        elif module.is_package:
            spec.submodule_search_locations = [str(Path(module.file).parent)]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual kind of module will do."""

    def exec_module(self, module: ModuleType) -> None:
        if own := self._served.get(module.__name__):
            vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
            exec(compile(own.source, own.file, "exec", dont_inherit=True), vars(module))
        self._loaded[module.__name__] = module

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """An import inside a function may run long after the command, as in `run.model.predict`."""
        if not level and name.partition(".")[0] not in self._packages():
            return builtins.__import__(name, globals, locals, fromlist, level)
        with self.in_use():
            return builtins.__import__(name, globals, locals, fromlist, level)


class _KeptImports(OwnImports):
    """A run's code. Its objects outlive the command, so when pickled they take the code along."""

    def __init__(self, modules: tuple[OwnModule, ...]) -> None:
        super().__init__(modules)
        self._plain = tuple(tuple(module) for module in modules)

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for value in list(vars(module).values()):
            is_class = isinstance(value, type) and not issubclass(value, type)
            if is_class and value.__module__ == module.__name__:
                copyreg.pickle(value, self._reduce)

    def _reduce(self, instance: Any) -> Any:
        reduced = instance.__reduce_ex__(2)
        if reduced[0] is not vars(copyreg)["__newobj__"]:
            return reduced
        _, (kind, *arguments), *state = reduced
        return kept_object, (self._plain, kind.__module__, kind.__name__, *arguments), *state


@cache
def kept_imports(modules: tuple[OwnModule, ...]) -> OwnImports:
    return _KeptImports(modules)


def kept_object(modules: Iterable[Any], module: str, name: str, *arguments: Any) -> Any:
    """For unpickling: an empty object of a class in a run's kept code."""
    with kept_imports(tuple(OwnModule(*each) for each in modules)).in_use():
        kind = getattr(importlib.import_module(module), name)
    return kind.__new__(kind, *arguments)


def active_imports() -> OwnImports | None:
    return _ACTIVE.get()


def _take_out(packages: set[str]) -> dict[str, ModuleType]:
    if not packages:
        return {}
    names = [name for name in list(sys.modules) if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}
