"""The reference page of options: `python -m runner.config.reference > docs/catalogue.md`."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from itertools import groupby

from runner.config.catalogue import Entry, catalogue
from runner.option import Meta

COMMAND = "python -m runner.config.reference > docs/catalogue.md"

_INTRODUCTION = f"""\
# Catalogue

Every option in `conf/`, as `runner list` shows it. Choose one with `GROUP=OPTION`, and set a
parameter with `GROUP.PARAMETER=VALUE`. The parameters here are the main ones, with their defaults;
any other that the option's class takes can be set too. The default option of a group is in bold.

This page is written by `{COMMAND}`.
"""
_META = """\
## Keys of `_meta_`

What an option's file may say of itself: see [adding your own option](extending.md). Any other key
is an error.
"""


def reference_page() -> str:
    groups = {name: list(found) for name, found in groupby(catalogue(), lambda entry: entry.group)}
    contents = ", ".join(f"[{name}](#{name})" for name in groups)
    sections = (f"## {name}\n\n{_table(entries)}" for name, entries in groups.items())
    return "\n".join([_INTRODUCTION, f"{contents}\n", *sections, _meta_section()])


def _meta_section() -> str:
    described = (key for key in fields(Meta) if key.metadata)
    rows = [[f"`{key.name}`", key.metadata["groups"], key.metadata["meaning"]] for key in described]
    return f"{_META}\n{_markdown(['Key', 'Groups', 'Meaning'], rows)}"


def _table(entries: list[Entry]) -> str:
    """Without the columns that say nothing for this group."""
    columns = {
        "Option": [f"**`{e.option}`**" if e.default else f"`{e.option}`" for e in entries],
        "What it is": [entry.about for entry in entries],
        "Tasks": [entry.tasks for entry in entries],
        "Parameters": [entry.parameters and f"`{entry.parameters}`" for entry in entries],
    }
    shown = {title: cells for title, cells in columns.items() if set(cells) - {"", "any"}}
    return _markdown(list(shown), zip(*shown.values(), strict=True))


def _markdown(header: Sequence[str], body: Iterable[Sequence[str]]) -> str:
    rows = [header, ["---"] * len(header), *body]
    return "".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |\n" for row in rows)


if __name__ == "__main__":
    print(reference_page(), end="")
