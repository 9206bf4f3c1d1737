"""Column names: tidying a header, and finding a name as a person would type it."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from runner.errors import DataError, nearest
from runner.wording import listed


def tidy(name: object) -> str:
    """A name without padding, line breaks or decomposed accents."""
    return " ".join(unicodedata.normalize("NFC", str(name)).replace("\ufeff", "").split())


def loose(name: str) -> str:
    """What stays of a name when letter case and word breaks are set aside."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def matches(name: str, names: Collection[str]) -> list[str]:
    """The name itself if it is there, else those that differ only in case or word breaks."""
    name = tidy(name)
    if name in names:
        return [name]
    same_letters = [other for other in names if other.casefold() == name.casefold()]
    return same_letters or [other for other in names if loose(other) == loose(name)]


def find(name: str, names: Collection[str], key: str) -> str:
    """The one column that the config key `key` means by `name`."""
    found = matches(name, names)
    if len(found) > 1:
        raise DataError(
            f'{key} "{name}" fits {listed(map(quoted, found))}.', "Type the name exactly."
        )
    if not found:
        raise DataError(f'{key} names "{name}", but there is no such column.', nearest(name, names))
    return found[0]


def distinct(header: Sequence[object]) -> list[str]:
    """A usable name for each column. Blank and repeated ones are named as pandas names them."""
    given = [tidy(name) or f"Unnamed: {position}" for position, name in enumerate(header)]
    taken, copies, names = set(given), dict[str, int](), []
    for name in given:
        unique = name
        while name in copies and unique in taken:
            copies[name] += 1
            unique = f"{name}.{copies[name]}"
        copies.setdefault(name, 0)
        taken.add(unique)
        names.append(unique)
    return names


def quoted(text: object, width: int = 60) -> str:
    """Text from a file, made safe and short enough for a message."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text)[: width + 1])
    return f'"{shown[:width]}..."' if len(shown) > width else f'"{shown}"'
