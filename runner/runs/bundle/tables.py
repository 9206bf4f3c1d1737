"""Find the tables that a bundle has only the hashes of."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from runner.data.formats.files import checksum, existing
from runner.errors import DataError
from runner.wording import listed


def find_tables(
    bundle: Path, wanted: Mapping[str, str], given: Sequence[str | Path]
) -> tuple[dict[str, Path], list[str]]:
    """The file for each path in `wanted`, and a phrase for each file that is not the right one."""
    places = [existing(str(place)) for place in given]
    offered = [bundle / path for path in wanted if (bundle / path).exists()]
    offered += [file for place in places for file in _inside(place)]
    names = {Path(path).name for path in wanted}
    by_hash: dict[str, Path] = {}
    for file in sorted(offered, key=lambda file: file.name not in names):
        if by_hash.keys() >= set(wanted.values()):
            break
        with suppress(DataError, OSError):  # such as a folder that is not one Parquet table
            by_hash.setdefault(checksum(file), file.resolve())
    found = {path: by_hash[sha256] for path, sha256 in wanted.items() if sha256 in by_hash}
    absent = [path for path in wanted if path not in found]
    unused = [file for file in offered if file.resolve() not in found.values()]
    absent_names = {Path(path).name for path in absent}
    wrong = [f for f in unused if f.name in absent_names or (f in places and f.is_file())]
    if absent and not wrong:
        raise DataError(
            f"{bundle} has only the hash of {listed(absent)}.",
            "Give each file, or a folder that holds them, with --data PATH.",
        )
    if absent:
        return found, [f"{listed(wrong)} can't stand for {listed(absent)}: the hashes differ"]
    return found, []


def _inside(place: Path) -> Iterator[Path]:
    """A folder may itself be a table, of Parquet files."""
    yield place
    if place.is_dir():
        for path in sorted(place.rglob("*")):
            hidden = any(part.startswith(".") for part in path.relative_to(place).parts)
            if not hidden and (path.is_file() or path.is_dir()):
                yield path
