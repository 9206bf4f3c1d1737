"""Dates as people write them. A column has one order of day, month and year."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.cells import DATE, STRING, Place, Text, fits, flags
from runner.data.kinds.numerals import contains
from runner.errors import ConfigError, DataError

ISO, DAY_FIRST, MONTH_FIRST, NAMED = "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"
COMPACT, SERIAL = "%Y%m%d", "serial"
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    form: number
    for number, month in enumerate(_MONTHS.split(), 1)
    for form in (month, month[:3], month[:4], str(number), f"{number:02}")
} | {"q1": 1, "q2": 4, "q3": 7, "q4": 10}
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[AaPp][Mm])? ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zh>\d\d):?(?P<zm>\d\d)?)?)?"
)
_ZONED = (
    r"(?:\d:\d\d|T\d{4})[\d:.]* ?(?:[AaPp][Mm])? ?"
    r"(?:(?:Z|UTC|GMT)?(?P<sign>[-+])(?P<zh>\d\d):?(?P<zm>\d\d)?|Z|UTC|GMT)"
)
_D, _M, _Y = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<year>\d{4}|\d\d)"
_NAME, _WEEKDAY = r"(?P<month>[A-Za-z]{3,9})\.?", r"(?:[A-Za-z]{3,9},? )?"
# These leave no doubt about the order, so they are read in a column of any format.
_PLAIN = (
    rf"(?P<year>\d{{4}})[-/.]{_M}[-/.]{_D}",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
    r"(?P<year>\d{4})[- ]?(?P<month>Q[1-4])",
    rf"{_WEEKDAY}{_D}(?:st|nd|rd|th|\.)?[- /]?{_NAME}[-, /]*{_Y}",
    rf"{_WEEKDAY}{_NAME}[- /]{_D}(?:st|nd|rd|th)?[-, /]+{_Y}",
    rf"{_NAME}[- ](?P<year>\d{{4}})",
)
_ORDERED = {
    ISO: (),
    NAMED: (),
    DAY_FIRST: (rf"{_D}[-/.]{_M}[-/.]{_Y}",),
    MONTH_FIRST: (rf"{_M}[-/.]{_D}[-/.]{_Y}",),
}
_LIKE_A_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d|\d{4}[- ]?Q[1-4]"
    r"|[\w, ./-]{0,18}(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[\w, ./-]{0,16}\d\d)"
    r"(?:(?:T|,? +)\d\d?:\d\d.{0,22})?"
)
_MOSTLY = 0.8
_EXCEL_EPOCH = np.datetime64("1899-12-30", "us")


@dataclass(frozen=True)
class Dates:
    values: np.ndarray
    """A moment per word, in UTC where the word has an offset; NaT where it doesn't fit."""
    format: str


def _field(parts: pa.StructArray, name: str, default: int = 0) -> np.ndarray:
    if parts.type.get_field_index(name) < 0:
        return np.full(len(parts), float(default))
    cells = parts.field(name)
    return pc.if_else(pc.equal(cells, ""), str(default), cells).cast(pa.float64()).to_numpy()


def _seconds(parts: pa.StructArray) -> np.ndarray:
    """The time of day less its offset; NaN where no clock shows it."""
    hour, minute, second = (_field(parts, name) for name in ("hour", "minute", "second"))
    am, pm = (fits(parts.field("half"), half) for half in ("[Aa].", "[Pp]."))
    valid = (hour < np.where(am | pm, 13, 25)) & (minute < 60) & (second < 61)
    hour = np.where(am | pm, hour % 12 + 12 * pm, hour)
    return np.where(valid, hour * 3600 + minute * 60 + second - _offset(parts), np.nan)


def _offset(parts: pa.StructArray) -> np.ndarray:
    seconds = _field(parts, "zh") * 3600 + _field(parts, "zm") * 60
    return np.where(fits(parts.field("sign"), "-"), -seconds, seconds)


def utc_offsets(words: pa.Array, format: str) -> np.ndarray | None:
    """How far each word's clock is ahead of UTC, or None if no word says."""
    pattern = _ZONED if "%z" in format else _ZONED + "$"
    if not contains(words, ":T") or not pc.any(pc.match_substring_regex(words, pattern)).as_py():
        return None
    parts, seconds = pc.extract_regex(words, pattern), np.zeros(len(words), "timedelta64[s]")
    seconds[flags(parts.is_valid())] = _offset(parts.drop_null()).astype(int)
    return seconds


def _assemble(parts: pa.StructArray) -> np.ndarray:
    position = pc.index_in(
        pc.utf8_lower(parts.field("month")), pa.array(list(_MONTH_NUMBERS), STRING)
    )
    month = np.array([*_MONTH_NUMBERS.values(), 0])[position.fill_null(-1).to_numpy()]
    year, day = _field(parts, "year").astype(int), _field(parts, "day", 1).astype(int)
    short = pc.utf8_length(parts.field("year")).to_numpy() == 2
    year = np.where(short, year + np.where(year < 69, 2000, 1900), year)  # As strptime does.
    first = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    date = first.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    valid = (year > 0) & (month > 0) & (date.astype("datetime64[M]") == first)
    moments = date + np.rint(_seconds(parts) * 1e6).astype("timedelta64[us]")
    return np.where(valid, moments, np.datetime64("NaT", "us"))


def _by_format(words: pa.Array, format: str) -> np.ndarray:
    strings = pd.Series(words, dtype="str")
    if format == SERIAL:
        days = pd.to_numeric(strings, errors="coerce").to_numpy(float)
        seconds = np.rint(np.where((days > 0) & (days < 1e5), days, np.nan) * 86400)
        return _EXCEL_EPOCH + seconds.astype("timedelta64[s]")
    try:
        moments = pd.to_datetime(strings, format=format, errors="coerce", utc=True)
    except ValueError as error:
        raise ConfigError(
            f'dataset.date_format "{format}" is not a date format: {error}.', "Try %d/%m/%Y."
        ) from error
    return moments.dt.tz_localize(None).to_numpy(DATE, copy=True)


def _order_of(format: str) -> str:
    """The built-in format that puts day and month as a user's format does."""
    return {"%d": DAY_FIRST, "%m": MONTH_FIRST}.get(format[:2], ISO)


def parse(words: pa.Array, format: str) -> np.ndarray:
    """Read each word in `format`, or in a spelling that leaves no doubt."""
    if format not in _ORDERED:
        values = _by_format(words, format)
    elif format == ISO and (whole := _cast(words)) is not None:
        return whole
    else:
        values = np.full(len(words), "NaT", DATE)
    for pattern in (*_ORDERED[_order_of(format)], *_PLAIN):
        unread = np.flatnonzero(np.isnat(values))
        if not len(unread):
            break
        parts = pc.extract_regex(words.take(unread), f"^{pattern}{_TIME}$")
        values[unread[flags(parts.is_valid())]] = _assemble(parts.drop_null())
    return values


def _cast(words: pa.Array) -> np.ndarray | None:
    for zone in (None, "UTC"):
        try:
            words[:16].cast(pa.timestamp("us", zone))
            return words.cast(pa.timestamp("us", zone)).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            continue
    return None


def detect(text: Text, format: str | None, place: Place) -> Dates | None:
    """The column's dates, or None if its cells are mostly something else."""
    words = text.words
    sample = words[:: max(1, len(words) // 500)]
    if format and np.isnat(parse(sample, format)).mean() <= 1 - _MOSTLY:
        return Dates(parse(words, format), format)
    if fits(sample, _LIKE_A_DATE).mean() < _MOSTLY:
        return None
    if fits(words, r"\d\d?[-/.]\d\d?[-/.].*").any():
        found = _choose_order(text, sample, place)
    else:
        found = Dates(parse(words, ISO), ISO if fits(words[:1], r"\d{4}.*")[0] else NAMED)
    if np.isnat(found.values).mean() <= 1 - _MOSTLY:
        return found
    # They are dates too if some have the day first, and some the month.
    neither = np.isnat(parse(words, DAY_FIRST)) & np.isnat(parse(words, MONTH_FIRST))
    return found if neither.mean() <= 1 - _MOSTLY else None


def _choose_order(text: Text, sample: pa.Array, place: Place) -> Dates:
    fitting = [o for o in (DAY_FIRST, MONTH_FIRST) if not np.isnat(parse(sample, o)).any()]
    if len(fitting) == 1:
        return Dates(parse(text.words, fitting[0]), fitting[0])
    day, month = (Dates(parse(text.words, order), order) for order in (DAY_FIRST, MONTH_FIRST))
    lead = int(np.isnat(month.values).sum()) - int(np.isnat(day.values).sum())
    differ = ~np.isnat(day.values) & ~np.isnat(month.values) & (day.values != month.values)
    if lead or not differ.any() or fits(text.words.filter(differ), r"\d+\.\d+\..*").all():
        return month if lead < 0 else day  # No country writes month.day.year with points.
    raise DataError(
        f"{place.holds(text, differ)}, and no cell shows whether day or month comes first.",
        f"Set dataset.date_format={DAY_FIRST} or dataset.date_format={MONTH_FIRST}.",
    )


def format_of_numbers(values: np.ndarray) -> str | None:
    """The format in which numbers could be dates: 20240131, or a spreadsheet's day count."""
    low, high = np.nanmin(values), np.nanmax(values)
    if low >= 19000101 and high <= 21001231:
        return COMPACT
    return SERIAL if low >= 18264 and high <= 73050 else None  # 1950 to 2099


def orders_day_and_month(format: str) -> bool:
    """Whether the format has settled how to read 01/02/2024."""
    return _order_of(format) != ISO
