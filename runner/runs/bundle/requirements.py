"""The installed packages that a bundle's runs or an exported model need, by name and version."""

from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

PROJECT = "tabular-runner"


def distributions_of(modules: Iterable[str]) -> set[str]:
    tops = {module.partition(".")[0] for module in modules} - {"runner"}
    known = metadata.packages_distributions() if tops else {}
    return {name for top in tops for name in known.get(top, ())}


def pinned(libraries: Iterable[str], recorded: Mapping[str, str]) -> list[str]:
    """`libraries`, and all that those need. A `recorded` version counts before the installed
    one. This project is left out, as no index has it."""
    found: dict[str, str] = {}
    waiting = [(name, "") for name in (*libraries, *recorded) if name != "python"]
    seen = set()
    while waiting:
        name, extra = waiting.pop()
        if (wanted := (canonicalize_name(name), extra)) in seen:
            continue
        seen.add(wanted)
        try:
            installed = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue
        found[canonicalize_name(name)] = installed.version
        waiting += _needs(installed, extra)
    found |= {canonicalize_name(name): version for name, version in recorded.items()}
    return [
        f"{name}=={Version(version).public}"  # an index has no 2.6.0+cpu
        for name, version in sorted(found.items())
        if name not in (PROJECT, "python")
    ]


def from_no_index(library: str) -> bool:
    """Whether it was installed from a path or an address."""
    return metadata.distribution(library).read_text("direct_url.json") is not None


def _needs(installed: metadata.Distribution, extra: str) -> Iterator[tuple[str, str]]:
    for needed in map(Requirement, installed.requires or ()):
        if needed.marker is None or needed.marker.evaluate({"extra": extra}):
            yield from ((needed.name, each) for each in ("", *needed.extras))
