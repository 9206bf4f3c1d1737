"""`--cfg` and `--info`: show what a command composes, without reading its data."""

from collections.abc import Iterator, Sequence
from typing import Any

from runner.config.draft import Draft
from runner.config.files import flatten, select
from runner.config.saved import composed
from runner.config.sweep import Sweep
from runner.errors import ConfigError, nearest
from runner.files import yaml_text
from runner.option import Node

_ABSENT = object()


def config_text(sweeps: Sequence[Sweep], package: str | None = None) -> str:
    """A YAML document for each run; or only the part of each under `package`."""
    configs = [composed(sweep.without_password()) for sweep in sweeps]
    if package in (None, "_global_"):
        return "---\n".join(map(yaml_text, configs))
    parts = (_part(config, str(package)) for config in configs)
    return "---\n".join(f"# @package {package}\n{text}" for text in dict.fromkeys(parts))


def _part(config: Node, package: str) -> str:
    parent, _, name = package.rpartition(".")
    holder = select(config, parent) if parent else config
    part: Any = holder.get(name, _ABSENT) if isinstance(holder, dict) else _ABSENT
    swept = {
        key: values
        for key, values in config.get("sweep", {}).items()
        if f"{key}.".startswith(f"{package}.")
    }
    if swept:
        return yaml_text({**(part if isinstance(part, dict) else {}), "sweep": swept})
    if part is _ABSENT:
        known = [*config, *(key for key, _ in flatten(config))]
        raise ConfigError(f'the config has no package "{package}".', nearest(package, known))
    return yaml_text(part).removesuffix("...\n")


def search_path_text(draft: Draft) -> str:
    lines = (f"  {folder}\n" for folder in draft.library.folders.paths)
    return "Config search path, in order:\n" + "".join(lines)


def defaults_text(draft: Draft) -> str:
    """The options that composing the draft has used, and then the files laid over them."""
    files = [*dict.fromkeys(_options(draft)), *((f.name, f.package) for f in draft.files)]
    rows = [("Config path", "Package", "File")]
    for name, package in files:
        group, _, option = name.partition("/")
        is_saved = option in draft.library.saved.get(group, ())
        file = "the saved config" if is_saved else draft.library.folders.find(name) or name
        rows.append((name, package or "_global_", str(file)))
    first, second = (max(len(row[at]) for row in rows) for at in (0, 1))
    lines = (f"  {a:<{first}}  {b:<{second}}  {c}\n" for a, b, c in rows)
    return "Defaults list:\n" + "".join(lines)


def _options(draft: Draft) -> Iterator[tuple[str, str]]:
    library = draft.library
    for group in draft.choices:
        used = library.used.get(group, {})
        for name in used:
            if name not in library.saved.get(group, ()):
                yield from ((f.name, f.package) for f in library.layers(f"{group}/{name}"))
            else:
                yield f"{group}/{name}", group
