"""A quicker start, by means that only a program may use on its own process, and a library may not.

scikit-learn imports all of `scipy.stats` for a few functions that most runs never call, SciPy
imports NumPy's tools for tests and for Fortran, and it rewrites a thousand docstrings. Together
that is over half the time of importing scikit-learn.
"""

import atexit
import gc
import importlib
import os
import signal
import sys
from collections import defaultdict
from types import ModuleType
from typing import Any

from runner import clock
from runner.engine.executors.processes import SHORT_SPIN, allow_fork

_ALWAYS_NEEDED = ("impute", "feature_selection", "discriminant_analysis")
"""Of scikit-learn. These import the rest of what every sweep needs."""
_NEEDED_LATER = {
    "numpy.f2py": (),
    "numpy.testing": (),
    "scipy.integrate": ("trapezoid",),
    "scipy.interpolate": ("BSpline",),
    "scipy.stats": ("chi2", "gmean", "rankdata", "spearmanr"),
}
"""With the names that scikit-learn imports from each, and only calls or takes attributes of."""
_KNOWN_SCIPY = "1.17."
"""Any other is imported as usual, since both savings rest on how it is written."""
_KNOWN_SCIKIT_LEARN = ("1.9.0", "1.9.1")
"""Another may use a name in a way that no stand-in serves: as a base class, or for a submodule."""
_owned = False


def own_the_process() -> None:
    global _owned
    _owned = True
    allow_fork()
    clock.begin_process()
    # Collecting garbage among the libraries' objects costs a fifth of a short run: as they are
    # imported, and again at exit.
    gc.set_threshold(50_000, 20, 100)
    atexit.register(gc.freeze)
    os.environ.setdefault(*SHORT_SPIN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is a Ctrl-C


def import_scikit_learn() -> None:
    """Before a command's own imports. What is imported afterwards meets no stand-in."""
    if not _owned:
        return
    from runner.versions import versions  # which `--help` can do without

    gc.disable()
    try:
        importlib.import_module("pandas")  # and so whatever optional libraries it finds
        if skip_scipy_docstrings() and versions().get("scikit-learn") in _KNOWN_SCIKIT_LEARN:
            for name in _NEEDED_LATER.keys() - sys.modules.keys():
                package, _, last = name.rpartition(".")
                vars(sys.modules[package])[last] = sys.modules[name] = _LaterModule(name)
        for name in _ALWAYS_NEEDED:
            importlib.import_module(f"sklearn.{name}")
    finally:
        _withdraw_stand_ins()
        gc.freeze()
        gc.enable()


def skip_scipy_docstrings() -> bool:
    """Leave SciPy's docstrings as they were written. False if this process or SciPy forbids it."""
    if not _owned or not importlib.import_module("scipy").__version__.startswith(_KNOWN_SCIPY):
        return False
    from scipy._lib import _docscrape

    _docscrape.FunctionDoc = _UnparsedDoc
    return True


class _UnparsedDoc(defaultdict[str, list[Any]]):
    """A docstring that takes additions to its sections, and stays as it was."""

    def __init__(self, function: Any) -> None:
        super().__init__(list)
        self._text = function.__doc__ or ""

    def __str__(self) -> str:
        return f"signature\n{self._text}"


class _LaterModule(ModuleType):
    """Stands in for a module, and imports it when more than a known name is asked for."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # which the import system asks of any module
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self and name in _NEEDED_LATER[self.__name__]:
            return _LaterValue(self.__name__, name)
        return _real(self.__name__, name)


class _LaterValue:
    """Stands in for a function or class, and imports it when it is used."""

    def __init__(self, module: str, name: str) -> None:
        self._place = module, name

    def __call__(self, *args: Any, **named: Any) -> Any:
        return _real(*self._place)(*args, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(_real(*self._place), name)


def _real(module: str, name: str) -> Any:
    _withdraw_stand_ins()
    with clock.uncharged():
        found = importlib.import_module(module)
    return getattr(found, name)


def _withdraw_stand_ins() -> None:
    for name in _NEEDED_LATER:
        if isinstance(sys.modules.get(name), _LaterModule):
            package, _, last = name.rpartition(".")
            del sys.modules[name], vars(sys.modules[package])[last]
