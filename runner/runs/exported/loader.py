"""Open an exported model with the code in its own folder, whatever else is installed or imported.

    model = load("path/to/the/folder")
    table = model.predict(frame)

One copy of this module serves every model that a process opens, from any release. So it asks
nothing of their code but the three calls below, which must stay as they are.
"""

import importlib
import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_SWAPPING = threading.RLock()


class CarriedCode:
    """The packages in a folder. While they are in use, others of their names are set aside."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "code" / "packages"
        self._names = {entry.name.removesuffix(".py") for entry in self._path.iterdir()}
        self._held: tuple[dict[str, Any], list[Any]] = {}, []

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with _SWAPPING:
            others = self._swap(*self._held)
            sys.path.insert(0, str(self._path))
            try:
                yield
            finally:
                sys.path.remove(str(self._path))
                self._held = self._swap(*others)

    def _swap(
        self, modules: dict[str, Any], finders: list[Any]
    ) -> tuple[dict[str, Any], list[Any]]:
        """Gives the modules of our names that were there before, and their import finders."""
        names = [name for name in list(sys.modules) if self._has(name)]
        before = {name: sys.modules.pop(name) for name in names}
        theirs = [finder for finder in sys.meta_path if self._has(type(finder).__module__)]
        sys.modules.update(modules)
        sys.meta_path[:] = [*finders, *(each for each in sys.meta_path if each not in theirs)]
        return before, theirs

    def _has(self, module: str) -> bool:
        return module.partition(".")[0] in self._names


class LoadedModel:
    """It can be called from several threads, which take turns."""

    def __init__(self, folder: str | Path) -> None:
        folder = Path(folder).expanduser().resolve()
        self._code = CarriedCode(folder)
        with self._code.in_use():
            self.error = importlib.import_module("runner").RunnerError
            """What a table that can't be used raises."""
            opened = importlib.import_module("runner.runs.exported.opened")
            self._model = opened.ExportedModel(folder)
            self._model.load()

    def predict(self, data: Any, output: str | Path | None = None, **options: Any) -> Any:
        """For a DataFrame or a path, a DataFrame. The options are those of predict.py."""
        with self._code.in_use():
            return self._model.predict(data, output, **options)

    def serve(self, frame: Any) -> Any:
        with self._code.in_use():
            return self._model.serve(frame)


def load(folder: str | Path) -> LoadedModel:
    return LoadedModel(folder)


class _Served:
    def __init__(self, model: LoadedModel) -> None:
        self._model = model

    def predict(self, model_input: Any, params: Any = None) -> Any:
        from mlflow.exceptions import MlflowException

        try:
            table = self._model.serve(model_input)
        except self._model.error as error:
            raise MlflowException.invalid_parameter_value(str(error)) from error
        for note in table.attrs["notes"]:
            logging.getLogger(__name__).warning("%s", note)
        return table


def _load_pyfunc(path: str) -> _Served:
    """MLflow calls this."""
    return _Served(load(path))


def run_script(folder: Path) -> int:
    try:
        with CarriedCode(folder).in_use():
            return importlib.import_module("runner.cli.exported").main(folder)
    except ModuleNotFoundError as error:
        remedy = f"Run: pip install -r {folder / 'requirements.txt'}"
        print(f"error: {error.name} is not installed.\n  {remedy}", file=sys.stderr)
        return 2
