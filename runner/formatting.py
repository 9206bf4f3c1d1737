"""Values as people read them, in the terminal, on pages and in exported tables alike."""

import json
import math
from collections.abc import Mapping
from datetime import datetime
from numbers import Integral, Real
from typing import Any

from runner.object_nodes import is_object, object_text

_GROUPED_FROM = 10_000  # so that a year is never written 2,010


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value)


def format_value(value: Any, digits: int = 4, decimals: bool = False) -> str:
    """A number to `digits` significant digits, and a missing value as nothing.

    With `decimals`, zeros at the end stay and a number under 10 has four places, so scores line up.
    """
    if isinstance(value, list | tuple) or getattr(value, "shape", None):
        return ", ".join(format_value(item, digits, decimals) for item in value)
    if value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>", "NaT")):
        return ""
    if not is_number(value):
        return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)
    size = abs(value)
    if isinstance(value, Integral) or 10 ** (digits - 1) <= size < 1e15:
        return f"{round(value):,}" if size >= _GROUPED_FROM else str(round(value))
    if decimals and (0.001 <= size < 10 or size == 0):
        return f"{value + 0.0:.4f}"
    return f"{value:#.{digits}g}" if decimals and size >= 10 else f"{value + 0.0:.{digits}g}"


def format_score(value: Any) -> str:
    return format_value(value, digits=5, decimals=True)


def format_bytes(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{max(1, round(size / 2**20))} MiB"


def setting_value(value: Any) -> Any:
    """A swept value as tables hold it. `null` is text, so that it is not taken for missing."""
    if value is None:
        return "null"
    if is_object(value):
        return object_text(value)
    if isinstance(value, list):
        return f"[{','.join(str(setting_value(item)) for item in value)}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value


def setting_text(value: Any) -> str:
    """As it would be typed: 1.0 keeps its point, as estimators tell it from 1."""
    value = setting_value(value)
    return repr(float(f"{value:.4g}")) if isinstance(value, float) else str(value)


def settings_text(settings: Mapping[str, Any]) -> str:
    """A candidate's swept keys, as they would be typed."""
    return " ".join(f"{key}={setting_text(value)}" for key, value in settings.items())
