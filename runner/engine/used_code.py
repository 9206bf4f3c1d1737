"""The code that a sweep names, which its workers need and its manifest records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from runner.config.files import nest
from runner.config.sweep import Sweep
from runner.importing import locate
from runner.option import Option
from runner.own_code.imports import OwnImports, active_imports
from runner.own_code.sources import OwnModule
from runner.versions import libraries_of, versions


@dataclass(frozen=True)
class UsedCode:
    versions: dict[str, str]
    """Of the libraries that can change its scores."""
    shipped: dict[str, Any]
    """By their `_target_`, the classes that the user defined in their script or notebook."""
    modules: tuple[OwnModule, ...]
    """The user's own modules that it names, and those that they import."""

    @classmethod
    def of(cls, sweep: Sweep, metrics: Sequence[Option]) -> Self:
        nodes = [
            [choice.nodes for choices in sweep.choices.values() for choice in choices],
            sweep.library.used.get("model"),
            [nest(key, values) for key, values in sweep.params.items()],
            [o.node for o in (*metrics, sweep.settings.validation, sweep.settings.search)],
        ]
        found = [(target, target.partition(".")[0], extra) for target, extra in targets_in(nodes)]
        return cls(
            versions(name for _, package, extra in found for name in libraries_of(package, extra)),
            {target: locate(target) for target, package, _ in found if package == "__main__"},
            own_modules(target for target, _, _ in found),
        )


def own_modules(targets: Iterable[str]) -> tuple[OwnModule, ...]:
    with (active_imports() or OwnImports()).in_use() as imports:
        names = dict.fromkeys(target.rpartition(".")[0] for target in targets)
        return tuple(sorted({module for name in names for module in imports.needed_by(name)}))


def targets_in(value: Any, named: bool = False, extra: Any = None) -> Iterator[tuple[str, Any]]:
    """Each `_target_`, with the extra of the option that it stands in."""
    if isinstance(value, Mapping):
        extra = value.get("_meta_", {}).get("extra", extra)
        for key, item in value.items():
            yield from targets_in(item, named or key == "_target_", extra)
    elif isinstance(value, list):
        for item in value:
            yield from targets_in(item, named, extra)
    elif named and isinstance(value, str):
        yield value, extra
