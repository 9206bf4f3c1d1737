"""Stata, SPSS and SAS store a date as a number, and only its display format says that it is one.

pyreadstat converts a few of these formats, a cell at a time, and leaves the others as numbers.
"""

import re

import numpy as np

from runner.data.cells import DATE

_MICROSECONDS = {"ms": 1e3, "s": 1e6, "day": 86_400e6}
_MONTHS = {"month": 1, "quarter": 3, "half": 6}
_SAS = {
    "s": r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM\w*|EURDFDT"
    r"|[EB]8601(D[TNXZ]|LX)|IS8601D[TNZ]",
    "day": r"DATE|DAY|DOWNAME|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|JUL(DAY|IAN)"
    r"|MON(NAME|TH|YY)|QTRR?|WEEK(DATE|DATX|DAY|[UVW])|WORDDAT[EX]|YEAR|NLDATE\w*|EURDF\w+"
    r"|([EB]|IS)8601DA|MINGUO|NENGO",
}
_SPSS = {"s": r"[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR"}
_STATA = {
    "ms": r"%-?t[cC].*",
    "day": r"%-?t?d.*",
    "week": r"%-?tw.*",
    "month": r"%-?tm.*",
    "quarter": r"%-?tq.*",
    "half": r"%-?th.*",
}
_LATEST = 10_000 * 366 * _MICROSECONDS["day"]


def _unit(package: str, display: str) -> str | None:
    patterns = {"stata": _STATA, "spss": _SPSS, "sas": _SAS}[package]
    name = display if package == "stata" else re.sub(r"[\d.]*$", "", display.upper())
    return next((unit for unit, pattern in patterns.items() if re.fullmatch(pattern, name)), None)


def as_dates(values: np.ndarray, package: str, display: str) -> np.ndarray:
    """Dates, if the numbers are displayed as such. Otherwise the numbers."""
    if (unit := _unit(package, display)) is None:
        return values
    known = np.isfinite(values)
    counts = np.where(known, values, 0)
    if np.abs(counts).max(initial=0) * _MICROSECONDS.get(unit, 7 * 86_400e6) > _LATEST:
        return values
    if unit in _MICROSECONDS:
        origin = np.datetime64("1582-10-14" if package == "spss" else "1960-01-01", "us")
        whole, fraction = np.divmod(counts, 1)
        passed = whole.astype(np.int64) * int(_MICROSECONDS[unit])
        dates = origin + passed + np.rint(fraction * _MICROSECONDS[unit]).astype(np.int64)
    elif unit == "week":  # Stata's year has 52 weeks, the first of which starts on 1 January.
        years, weeks = np.divmod(counts.astype(np.int64), 52)
        dates = (np.datetime64("1960", "Y") + years).astype("datetime64[D]") + 7 * weeks
    else:
        dates = np.datetime64("1960-01", "M") + counts.astype(np.int64) * _MONTHS[unit]
    return np.where(known, dates.astype(DATE), np.datetime64("NaT", "us"))
