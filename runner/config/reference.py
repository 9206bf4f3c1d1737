"""The reference page of options: `python -m runner.config.reference > docs/catalogue.md`."""

from itertools import groupby

from runner.config.catalogue import Entry, catalogue

COMMAND = "python -m runner.config.reference > docs/catalogue.md"

_INTRODUCTION = f"""\
# Catalogue

Every option in `conf/`, as `runner list` shows it. Choose one with `GROUP=OPTION`, and set a
parameter with `GROUP.PARAMETER=VALUE`. The parameters here are the main ones, with their defaults;
any other that the option's class takes can be set too. The default option of a group is in bold.

This page is written by `{COMMAND}`.
"""


def reference_page() -> str:
    groups = {name: list(found) for name, found in groupby(catalogue(), lambda entry: entry.group)}
    contents = ", ".join(f"[{name}](#{name})" for name in groups)
    sections = (f"## {name}\n\n{_table(entries)}" for name, entries in groups.items())
    return "\n".join([_INTRODUCTION, f"{contents}\n", *sections])


def _table(entries: list[Entry]) -> str:
    """Without the columns that say nothing for this group."""
    columns = {
        "Option": [f"**`{e.option}`**" if e.default else f"`{e.option}`" for e in entries],
        "What it is": [entry.about for entry in entries],
        "Tasks": [entry.tasks for entry in entries],
        "Parameters": [entry.parameters and f"`{entry.parameters}`" for entry in entries],
    }
    shown = {title: cells for title, cells in columns.items() if set(cells) - {"", "any"}}
    rows = [list(shown), ["---"] * len(shown), *zip(*shown.values(), strict=True)]
    return "".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |\n" for row in rows)


if __name__ == "__main__":
    print(reference_page(), end="")
