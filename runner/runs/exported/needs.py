"""The modules that a fitted model needs to load and predict: libraries, and the user's own."""

import dis
import io
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Self

import cloudpickle

from runner import names
from runner.own_code.imports import OwnImports
from runner.own_code.sources import OwnModule, module_name, with_parents
from runner.runs.bundle.requirements import distributions_of

PACKAGE = Path(names.__file__).parent
_ALWAYS = ("runner.cli.exported", "runner.runs.store.model_file", "runner.data.formats.files")
"""With the imports in their functions, these are the script and the readers of every format."""
_UNDECLARED = {"skfuzzy": "packaging"}
"""What a library imports without saying that it needs it."""


@dataclass(frozen=True)
class ModelNeeds:
    libraries: set[str]
    """By the names that pip knows, without those that they need in turn."""
    own_modules: list[OwnModule]
    holds_bytecode: bool
    """Whether it holds functions from a script or notebook, which bind it to this Python."""

    @classmethod
    def of(cls, model: Any, imports: OwnImports) -> Self:
        (walk := _Walk()).dump(model)
        own = {each for name in walk.modules - {"__main__"} for each in imports.needed_by(name)}
        named = {*walk.modules, *_ALWAYS, *(name for each in own for name in each.imports())}
        tops = {name.partition(".")[0] for name in _with_our_imports(named)}
        takes_polars = model[0].layout and model[0].layout.form == "polars"
        if not takes_polars and not any("polars" in with_parents(name) for name in named):
            tops.discard("polars")  # we import it only for a Pipeline that was trained on it
        tops -= {*sys.stdlib_module_names, *(each.name.partition(".")[0] for each in own)}
        tops |= {"cloudpickle", *(_UNDECLARED[top] for top in tops & _UNDECLARED.keys())}
        return cls(distributions_of(tops), sorted(own), walk.holds_bytecode)


class _Nowhere(io.RawIOBase):
    def write(self, data: Any) -> int:
        return 0


class _Walk(cloudpickle.Pickler):
    """Pickles to nowhere, for the sake of what it meets on the way."""

    def __init__(self) -> None:
        super().__init__(_Nowhere(), protocol=5, buffer_callback=lambda array: None)
        self.modules: set[str] = set()
        self.holds_bytecode = False

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            self.holds_bytecode = True
            self.modules.update(_imported_by(value))
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", 0)
        if isinstance(value, type):
            self.modules.update(base.__module__ for base in value.__mro__)
        elif isinstance(home, str):
            self.modules.add(home)
        return super().reducer_override(value)


def _imported_by(code: CodeType) -> Iterator[str]:
    module = ""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            yield (module := instruction.argval)
        elif instruction.opname == "IMPORT_FROM":
            yield f"{module}.{instruction.argval}"


def our_files() -> dict[str, Path]:
    """Each module of this package, by its name."""
    paths = {file.relative_to(PACKAGE.parent).as_posix(): file for file in PACKAGE.rglob("*.py")}
    return {module_name(path): file for path, file in paths.items()}


def _with_our_imports(named: Iterable[str]) -> set[str]:
    """Our modules among `named` bring all their imports. Those that they reach bring only the
    imports at their top, as one inside a function there is for something else, such as fitting."""
    files, table = our_files(), names.table()
    homes = (table[name].home if name in table else name for name in named)
    found = (first := {parent for name in homes for parent in with_parents(name)}).copy()
    waiting = list(first)
    while waiting:
        if file := files.get(name := waiting.pop()):
            module = OwnModule(file.relative_to(PACKAGE.parent).as_posix(), file.read_bytes(), "")
            imported = module.imports(only_at_top=name not in first)
            new = {parent for each in imported for parent in with_parents(each)} - found
            found |= new
            waiting += new
    return found
