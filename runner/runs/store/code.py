"""code/: the user's own modules, as a run used them. The manifest has their hashes."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from runner.errors import StoreError
from runner.files import replacing
from runner.own_code.sources import OwnModule, module_name, pickled_name

CODE_FOLDER = "code"


def write_code(modules: Iterable[OwnModule], folder: Path) -> None:
    for module in modules:
        with replacing(folder / module.path) as draft:
            draft.write_bytes(module.source)


def read_code(folder: Path, hashes: Mapping[str, str]) -> tuple[OwnModule, ...]:
    modules = []
    for path, sha256 in hashes.items():
        file = folder / path
        if not path.endswith(".py") or not all(module_name(path).split(".")):
            raise StoreError(f'"{path}" is not the name of a module in {folder}.')
        source = file.read_bytes() if file.is_file() else None
        module = OwnModule(path, source or b"", str(file.absolute()))
        if source is None or module.sha256 != sha256:
            raise StoreError(
                f"{file} {'is missing' if source is None else 'has been edited'}.",
                "It is the code that the run was made with. Put it back as it was.",
            )
        modules.append(module)
    return tuple(modules)


def beside_its_files(module: OwnModule, homes: Iterable[Path]) -> OwnModule:
    """A module may read files that lie beside it. They aren't kept, so it looks by the original."""
    originals = (home / module.path for home in homes if (home / module.path).is_file())
    return module._replace(file=str(next(originals, module.file)))


def changed_files(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """Of the modules that both have, by path and hash. A pickled definition goes by its name."""
    now = {module_name(path): sha256 for path, sha256 in new.items() if not pickled_name(path)}
    edited = [path for path, sha256 in old.items() if now.get(module_name(path), sha256) != sha256]
    gone, come = (
        {pickled_name(path) for path in a.keys() - b} for a, b in ((old, new), (new, old))
    )
    return edited + sorted(filter(None, gone & come))
