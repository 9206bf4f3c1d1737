"""From a Wilkinson formula as typed to its terms.

formulaic evaluates terms as Python, so each column is replaced by an alias such as `_c3_` before it
sees the text. A column can then have any name (`Sepal.Length`, `class`, `log`), and no name in a
data file is ever run.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import formulaic
from formulaic import SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.utils.layered_mapping import LayeredMapping

from runner.errors import ConfigError, nearest

_ALIAS = re.compile(r"_c(\d+)_")
_NOT_A_COLUMN = re.compile(
    r"[\d.]+(e\d*)?|\..*|(np|contr)\..+|True|False|None|in|Sum|Treatment|Poly|Helmert|Diff"
)
_BARE = re.compile(r"[^\W\d]([\w. ]*\w)?")
_RANDOM = re.compile(r"\+\s*\(([^()|]*)\|\s*(_c\d+_)\s*\)")
_EXAMPLE = "Write it like: formula='y ~ x + log(z) + a*b + bs(w, df=4)'."


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    response: SimpleFormula
    terms: SimpleFormula
    columns: Sequence[str]
    """All of the table's columns, whose positions the aliases hold."""
    group: str | None
    slopes: tuple[str, ...]
    sides: tuple[str, str]
    """As they were typed, but with aliases, and without the random effects."""

    def alias(self, column: str) -> str:
        return _alias(column, self.columns)

    def readable(self, aliased: object) -> str:
        """The text with the user's names back in it."""
        return _readable(str(aliased), self.columns)

    def typed(self, aliased: str) -> str:
        """Like `readable`, but with the backticks that a formula needs."""
        names = [name if _BARE.fullmatch(name) else f"`{name}`" for name in self.columns]
        return _readable(aliased, names)

    def sources(self, aliased: object) -> tuple[str, ...]:
        """The columns that a term, or several, are made from."""
        return _sources(str(aliased), self.columns)

    @property
    def needs(self) -> tuple[str, ...]:
        random = [self.group, *self.slopes] if self.group else []
        return (*self.sources(self.response), *self.sources(self.terms), *random)


def parse(
    text: str,
    columns: Sequence[str],
    *,
    target: str | None,
    dot: Sequence[str],
    group: str | None = None,
    slopes: Sequence[str] = (),
) -> Formula:
    """`.` stands for the columns in `dot`, and `target` for a missing left side."""
    left, _, right = _with_aliases(text, columns).rpartition("~")
    if not left.strip():
        if target is None:
            raise ConfigError(
                "There is nothing to explain: neither the formula nor the data set has a target.",
                "Set dataset.target=COLUMN, or formula='COLUMN ~ .'.",
            )
        left = _alias(target, columns)
    shown = _readable(f"{left.strip()} ~ {right.strip()}", columns)
    right = f"1 + {right}" if right.lstrip().startswith("(") else right
    random = _RANDOM.findall(right)
    right = _RANDOM.sub("", right)
    if len(random) + (group is not None) > 1 or "|" in re.sub(r"\w\(.*\)", "", right):
        raise ConfigError(
            f'The formula "{shown}" asks for random effects that are not served.',
            "Give one grouping column, once: (1 + x | group), or mixed.group and mixed.slopes.",
        )
    if random:
        group, slopes = _random_part(random[0][0], random[0][1], columns)
    available = {_alias(name, columns): None for name in dot if name != group}
    # formulaic reads `.` from the layer called data, but ignores a context that is empty.
    context = LayeredMapping(LayeredMapping(available, name="data"), {"": None})
    try:
        both: Any = formulaic.Formula.from_spec(f"{left} ~ {right}", context=context)
    except (FormulaicError, SyntaxError, ValueError) as error:
        reason = _readable(str(error).splitlines()[0], columns)
        raise ConfigError(f'The formula "{shown}" can\'t be read: {reason}', _EXAMPLE) from error
    response, terms = both.lhs, both.rhs
    if not isinstance(response, SimpleFormula) or len(response) != 1 or not _ALIAS.search(left):
        raise ConfigError(f'The formula "{shown}" needs one response on the left.', _EXAMPLE)
    if any(str(term) == str(response[0]) for term in terms):
        raise ConfigError(f'The formula "{shown}" has its response on both sides.', _EXAMPLE)
    return Formula(shown, response, terms, columns, group, tuple(slopes), (left.strip(), right))


def _random_part(effects: str, group: str, columns: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    if not all(
        part.strip() == "1" or _ALIAS.fullmatch(part.strip()) for part in effects.split("+")
    ):
        raise ConfigError(
            f'The random effects "{_readable(effects.strip(), columns)}" are not served.',
            "They are an intercept and the slopes of plain columns, as in (1 + x | group).",
        )
    return _sources(group, columns)[0], _sources(effects, columns)


def _with_aliases(text: str, columns: Sequence[str]) -> str:
    spaced = [name for name in columns if " " in name and name in text]
    spaced = [name for name in spaced if re.fullmatch(r"\w[\w. ]*\w", name)]
    words = [*map(re.escape, sorted(spaced, key=len, reverse=True)), r"[\w.]+"]
    pieces = re.compile(
        rf"`(?P<quoted>[^`]*)`|'[^']*'|\"[^\"]*\"|\^"
        rf"|(?P<word>{'|'.join(words)})(?![\w.])(?P<call>\(|\s*=(?!=))?"
    )

    def replace(match: re.Match[str]) -> str:
        word = match["word"]
        if match["quoted"] is not None:
            return _alias(match["quoted"], columns)
        if word is None:
            return "**" if match[0] == "^" else match[0]  # so that I(x^2) is a power, as in R
        if match["call"]:
            owner, _, method = match[0].rpartition(".")
            return f"{_alias(owner, columns)}.{method}" if owner in columns else match[0]
        literal = word.replace(".", "").isdigit() or word not in columns
        return word if literal and _NOT_A_COLUMN.fullmatch(word) else _alias(word, columns)

    return pieces.sub(replace, text)


def _alias(name: str, columns: Sequence[str]) -> str:
    if name not in columns:
        raise ConfigError(
            f'The formula names "{name}", which is not a column.',
            f"{nearest(name, columns)} Put a name with punctuation in `backticks`.",
        )
    return f"_c{columns.index(name)}_"


def _readable(text: str, columns: Sequence[str]) -> str:
    def name(match: re.Match[str]) -> str:
        return columns[int(match[1])] if int(match[1]) < len(columns) else match[0]

    return _ALIAS.sub(name, text)


def _sources(text: str, columns: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(columns[int(index)] for index in _ALIAS.findall(text)))
