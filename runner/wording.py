"""Small pieces of the sentences in which findings are told."""

import re
import shlex
from collections.abc import Iterable
from typing import Any

CODE = re.compile(r"`` (.+?) ``|`([^`]+)`")
"""What `as_code` has marked."""
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def listed(names: Iterable[object], most: int = 6, last: str = "and") -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    items = [str(name) for name in names]
    if len(items) > most + 1:
        items[most:] = [f"{len(items) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def as_list(value: Any) -> list[Any]:
    """A setting that holds nothing, one value or several, as a list."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def as_code(text: str) -> str:
    """Marked as code, as in Markdown: with two backticks if it holds one."""
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def percent_text(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shell_line(words: Iterable[str]) -> str:
    """As `shlex.join`, but with double quotes around single ones where that is safe."""
    return " ".join(
        f'"{word}"' if "'" in word and not re.search(r'["`$!\\]', word) else shlex.quote(word)
        for word in words
    )


def p_text(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.3g}"


def label_text(value: object) -> str:
    """A value as a level's name: 3.0 is "3"."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def printable(text: str) -> str:
    """Without the control characters, line feeds aside, that a terminal would act on."""
    return _CONTROL.sub(" ", text)


def bounded_text(count: int) -> str:
    """For the predictions that a target transform's inverse sent too far."""
    return (
        f"bounded {counted(count, 'prediction')} that lay far outside the training targets' range"
    )
