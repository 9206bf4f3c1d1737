"""Parse overrides with Hydra's grammar, keeping the user's own text as it was typed."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from math import ceil
from pathlib import Path
from typing import Any

from hydra.core.override_parser import types
from hydra.errors import HydraException

from runner.config.grammar import parse_value
from runner.config.nesting import check_depth, check_override
from runner.config.text_keys import TEXT_KEYS, holds_text
from runner.data.limits import check_candidates
from runner.errors import ConfigError
from runner.spec import Interval, Values

_OVERRIDE = re.compile(r"(?P<prefix>\+\+|\+|~|)(?P<key>[^\s=]+)(=(?P<text>.*))?", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_CALL = re.compile(r"(choice|range|interval|glob|tag|sort|shuffle|int|float|str|bool)\(")
_RANGE = re.compile(r"\brange\([^()]*\)")
_NUMBERS = re.compile(r"[-+\d.,eE]+")


class _Deleted:
    """The value of a key that `~key` removes."""


DELETED = _Deleted()


class Alternatives(list[Any]):
    """Python values that are a sweep, even for a key that takes a list as one value."""


def parse_overrides(
    lines: Iterable[str], options_of: Callable[[str], list[str]]
) -> dict[str, Values]:
    """Each key with the values it takes: one, or several for a sweep."""
    parsed: dict[str, Values] = {}
    for line in lines:
        match = _OVERRIDE.fullmatch(line)
        if match is None or (match["text"] is None and match["prefix"] != "~"):
            raise ConfigError(
                f'"{line}" is not an override.', "Write KEY=VALUE, as in model=ridge."
            )
        key = match["key"]
        if key in parsed:
            raise ConfigError(f"{key} is given twice.", f"Give it once; {key}=a,b sweeps it.")
        deleted = match["prefix"] == "~"
        parsed[key] = [DELETED] if deleted else parse_values(key, match["text"], options_of)
    return parsed


def parse_values(key: str, text: str, options_of: Callable[[str], list[str]]) -> Values:
    check_override(key, "" if key in TEXT_KEYS and not _CALL.match(text) else text)
    if _CALL.match(text) and "sort(" in text and not holds_text(key):
        # Hydra's own reversal of a range is off unless the step divides its length.
        text = _RANGE.sub(lambda found: _listed(parse_values(key, found[0], options_of)), text)
    override = _parse(key, text)
    value = override.value()
    if isinstance(value, types.IntervalSweep):
        return _interval(key, value)
    if isinstance(value, types.Glob):
        values = value.filter(options_of(key))
    elif isinstance(value, types.RangeSweep):
        values = _range(key, value)
    elif isinstance(value, types.ChoiceSweep):
        values = [_unquote(item) for item in value.list]
    else:
        values = [value]
    if not values:
        raise ConfigError(f"{key}={text} matches nothing, so there is nothing to run.")
    return values


def _listed(values: Any) -> str:
    return f"choice({','.join(map(render, values))})"


def _parse(key: str, text: str) -> types.Override:
    if holds_text(key) or (key == "holdout" and not _NUMBERS.fullmatch(text)):
        readings = [_as_typed(key, text)]
    else:
        readings = [text] if _CALL.match(text) else [text, _quote_leaves(text, numbers=True)]
    for reading in readings:
        try:
            return parse_value(reading)
        except HydraException as error:
            cause = str(error).splitlines()[0]
    raise ConfigError(f"can't read {key}={text}: {cause}")


def _as_typed(key: str, text: str) -> str:
    if text == "null" or _QUOTED.fullmatch(text):
        return text
    if text.startswith("choice(") and text.endswith(")"):
        return f"choice({_quote_leaves(text[len('choice(') : -1])})"
    if key == "dataset.path" and all(Path(part).expanduser().is_file() for part in text.split(",")):
        return _quote_leaves(text) if "," in text else quote(text)
    return quote(text) if key in TEXT_KEYS or key == "holdout" else _quote_leaves(text)


def quote(text: str) -> str:
    return types.QuotedString(text, types.Quote.single).with_quotes()


def _quote_leaves(text: str, numbers: bool = False) -> str:
    """Quote every bare item of a comma-separated text, within lists and mappings too."""
    items = []
    for item in (part.strip() for part in _split(text, ",")):
        if item.startswith("[") and item.endswith("]"):
            inner = item[1:-1].strip()
            items.append(f"[{inner and _quote_leaves(inner, numbers)}]")
        elif item.startswith("{") and item.endswith("}"):
            pairs = (pair.partition(":") for pair in _split(item[1:-1], ","))
            inner = ",".join(f"{k.strip()}:{_quote_leaves(v, numbers)}" for k, _, v in pairs)
            items.append(f"{{{inner}}}")
        elif item == "null" or _QUOTED.fullmatch(item):
            items.append(item)
        else:
            plain = numbers and (_NUMBERS.fullmatch(item) or item.lower() in ("true", "false"))
            items.append(item if plain else quote(item))
    return ",".join(items)


def _split(text: str, mark: str) -> list[str]:
    """Split at each `mark` that lies outside brackets and outside an item in quotes."""
    parts, depth, start, position, opens_item = [], 0, 0, 0, True
    while position < len(text):
        if opens_item and (quoted := _QUOTED.match(text, position)):
            position, opens_item = quoted.end(), False
            continue
        if not text[position].isspace():
            opens_item = text[position] in ",[{:("
        depth += (text[position] in "([{") - (text[position] in ")]}")
        if text[position] == mark and depth <= 0:
            parts.append(text[start:position])
            start = position + 1
        position += 1
    return [*parts, text[start:]]


def _unquote(value: Any) -> Any:
    if isinstance(value, types.QuotedString):
        return value.text
    if isinstance(value, dict):
        return {key: _unquote(item) for key, item in value.items()}
    return [_unquote(item) for item in value] if isinstance(value, list) else value


def _range(key: str, sweep: types.RangeSweep) -> list[Any]:
    """Counted in decimals, so that range(0,0.9,0.3) ends at 0.6."""
    bounds = (sweep.start, sweep.stop, sweep.step)
    start, stop, step = (Decimal(str(bound)) for bound in bounds)
    if step == 0 or not all(bound.is_finite() for bound in (start, stop, step)):
        raise ConfigError(f"the range of {key} never ends.")
    count = ceil((stop - start) / step)
    check_candidates(count)
    kind = int if all(isinstance(bound, int) for bound in bounds) else float
    return [kind(start + index * step) for index in range(count)]


def _interval(key: str, sweep: types.IntervalSweep) -> Interval:
    assert sweep.start is not None and sweep.end is not None
    interval = Interval(sweep.start, sweep.end, "log" in sweep.tags, isinstance(sweep.start, int))
    if interval.low >= interval.high or (interval.log and interval.low <= 0):
        raise ConfigError(f"{key}={interval} needs low < high, and a log scale needs low > 0.")
    return interval


def is_renderable(value: Any, depth: int = 0) -> bool:
    check_depth(depth, "a value")
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return all(is_renderable(item, depth + 1) for item in items)
    return isinstance(value, int | float | str | Path | range | None)


def render(value: Any, depth: int = 0) -> str:
    """A Python value in the override grammar."""
    check_depth(depth, "a value")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return (
            "{" + ",".join(f"{key}:{render(item, depth + 1)}" for key, item in value.items()) + "}"
        )
    if isinstance(value, list | tuple | range):
        return "[" + ",".join(render(item, depth + 1) for item in value) + "]"
    if isinstance(value, bool | None):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, str | Path):
        return quote(str(value))
    raise ConfigError(
        f"a config can't hold the {type(value).__name__} {value!r}.",
        "Objects go in the steps, the model and their parameters, metric and validation.",
    )
