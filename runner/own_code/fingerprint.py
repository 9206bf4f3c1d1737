"""A hash of what a value holds and does, which is the same in every process.

A pickle won't do: it has line numbers, a random number for each class, and sets in any order.
"""

import dis
import hashlib
import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from runner.own_code.sources import read_module

_NO_BEARING = {
    *("__module__", "__doc__", "__dict__", "__weakref__", "__annotations__", "__slotnames__"),
    *("__firstlineno__", "__annotate_func__", "__annotations_cache__", "_abc_impl"),
}
_CODE_PARTS = (
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_cellvars"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_exceptiontable"),
)


def fingerprint(value: Any) -> str:
    """A function or a class counts by its name if it can be imported, and else by its code and
    by every value that the code refers to."""
    try:
        return _Hasher(remembers=False).hash(value)
    except (ValueError, RecursionError):  # it holds itself
        return _Hasher(remembers=True).hash(value)


def words_in(value: Any) -> set[str]:
    """Every text and name in a value, and in the user's own code that it refers to."""
    waiting, seen = [value], dict[int, Any]()
    while waiting:
        if id(each := waiting.pop()) not in seen:
            seen[id(each)] = each
            waiting += _held_by(each)
    return {each for each in seen.values() if isinstance(each, str)}


def _held_by(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, list | tuple | set | frozenset) or hasattr(type(value), "inferred_type"):
        return list(value)
    if isinstance(value, CodeType):
        return [value.co_consts, value.co_names]
    if isinstance(value, FunctionType | type):
        is_defined = is_by_value(_Hasher(remembers=True).reducer_override(value))
        if not is_defined and not read_module(value.__module__ or "", sys.meta_path):
            return []
        return _class_parts(value) if isinstance(value, type) else _function_parts(value)
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    is_step = hasattr(type(value), "fit") and hasattr(value, "__dict__")
    return [type(value), *vars(value).values()] if is_step else []


def names_used(code: CodeType, *operations: str) -> Iterator[str]:
    """The names that these operations take in the code, and in the functions inside it."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in operations)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_used(constant, *operations)


def is_by_value(reduced: Any) -> bool:
    """Of what cloudpickle makes of a function or a class: whether it holds the definition."""
    return isinstance(reduced, tuple) and len(reduced) > 2


class _Hasher(cloudpickle.Pickler):
    def __init__(self, remembers: bool) -> None:
        self._file, self._seen = io.BytesIO(), dict[Any, int]()
        super().__init__(self._file, protocol=4)
        self.fast = not remembers  # whether equal values are one object is a matter of chance

    def hash(self, value: Any) -> str:
        self.dump(value)
        return hashlib.sha256(self._file.getvalue()).hexdigest()[:16]

    def persistent_id(self, value: Any) -> Any:
        """What to hash in place of the value, or None."""
        if type(value) in (set, frozenset):
            return [type(value), *sorted(map(fingerprint, value))]
        if isinstance(value, CodeType):
            return [getattr(value, part) for part in _CODE_PARTS]
        if not isinstance(value, FunctionType | type):
            return None
        if value in self._seen:
            return [self._seen[value]]
        if not is_by_value(self.reducer_override(value)):
            return None
        self._seen[value] = len(self._seen)
        return _class_parts(value) if isinstance(value, type) else _function_parts(value)


def _class_parts(kind: type) -> list[Any]:
    held = [(name, vars(kind)[name]) for name in sorted(vars(kind).keys() - _NO_BEARING)]
    slots = vars(kind).get("__slots__", ())
    return [kind.__name__, type(kind), kind.__bases__, [p for p in held if p[0] not in slots]]


def _function_parts(function: FunctionType) -> list[Any]:
    names = set(names_used(function.__code__, "LOAD_GLOBAL", "LOAD_NAME"))
    used = [(name, function.__globals__[name]) for name in sorted(names & {*function.__globals__})]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            used.append(("", cell.cell_contents))
    return [function.__code__, function.__defaults__, function.__kwdefaults__, vars(function), used]
