"""How a text file lays out its table, and the splitting of its lines into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from runner.data import limits
from runner.data.formats.header import ROWS_SEARCHED, Header, check_header, find_header
from runner.data.table import ReadRequest
from runner.errors import DataError

_SEPARATORS = ",;\t| "
_CELLS_SEARCHED = 4_000
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    name: str
    separator: str
    header: list[str]
    """A name, maybe empty, for every cell of a row."""
    skipped: int
    """The lines before the first row of data."""
    titles: int
    """How many of those, besides the header, hold text."""


@dataclass(frozen=True)
class _SeparatorTrial:
    """The first rows, split at one separator."""

    separator: str
    rows: list[list[str]]
    ends: list[int]
    header: Header

    @property
    def names(self) -> list[str]:
        return self.rows[self.header.row]

    @property
    def body(self) -> list[list[str]]:
        return [row for row in self.rows[self.header.row + 1 :] if "".join(row).strip()]

    def merit(self) -> tuple[bool, bool, float, bool, int, int]:
        width, body = len(self.names), self.body
        even = sum(len(row) >= width and not "".join(row[width:]).strip() for row in body)
        share = round(even / len(body), 1) if body else 1
        splits = width > 1 and (self.separator != " " or (share == 1 and len(body) > 1))
        splits &= not (self.header.row and all(map(str.isdecimal, self.names)))
        # Split at decimal commas, rows are even too; but then the real header looks like a title.
        return self.header.hits > 0, splits, share, self.separator != " ", -self.header.row, width


def reader_of(text: str, separator: str, strict: bool) -> Any:
    lines = io.StringIO(text)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _try(head: str, separator: str, wanted: Sequence[str], hinted: bool) -> _SeparatorTrial | None:
    reader = reader_of(head, separator, strict=False)
    rows: list[list[str]] = []
    ends, cells = [], 0
    try:
        for row in islice(reader, ROWS_SEARCHED):
            limits.check_shape(1, len(row), "The table")
            rows.append([] if hinted and not rows else row)
            ends.append(reader.line_num)
            cells += len(row)
            if cells > _CELLS_SEARCHED and len(rows) > 12:
                break
    except csv.Error:
        return None
    header = find_header(rows, wanted)
    return _SeparatorTrial(separator, rows, ends, header) if header else None


def sniff(head: str, name: str, request: ReadRequest) -> Dialect:
    """Choose the separator under which the header holds the wanted names and the rows are even."""
    hint = re.match(r'"?sep=(.)"?[,;\t]*\n', head)
    given = request.settings.separator or (hint and hint[1] in _SEPARATORS and hint[1])
    head = "\n".join(head.split("\n", 10 * ROWS_SEARCHED)[: 10 * ROWS_SEARCHED])
    trials: list[_SeparatorTrial] = []
    usual = dict.fromkeys((request.separator or "").strip(" ") + _SEPARATORS)
    for separator in given or [one for one in usual if one in ",;" or one in head]:
        if separator == " " and any(len(trial.names) > 1 for trial in trials):
            break
        if trial := _try(head, separator, request.wanted, bool(hint)):
            trials.append(trial)
    if not trials:
        raise DataError(f"{name} holds no table: it is blank.")
    best = max(trials, key=_SeparatorTrial.merit)
    skipped = best.ends[best.header.row]
    check_header(best.names, best.header.hits, f"line {skipped} of {name}")
    titles = sum(bool("".join(row).strip()) for row in best.rows[: best.header.row])
    return Dialect(name, best.separator, _padded(best, head), skipped, titles)


def _padded(trial: _SeparatorTrial, head: str) -> list[str]:
    """The header, as wide as the rows where they differ only by unnamed columns."""
    header, body = trial.names, trial.body
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(header)
    extra = width - len(header)
    lines = head.split("\n", trial.ends[trial.header.row] + 1)[trial.ends[trial.header.row] - 1 :]
    if extra == 1 and all(line.startswith('"') for line in lines[:2]) and body[0][-1].strip():
        row_names = [row[0] for row in body]  # R's write.table gives them no header cell.
        if len(set(row_names)) == len(body) and lines[0].count('"') == 2 * len(header):
            return ["", *header]
    if extra < 0 and not "".join(header[width:]).strip():
        return header[:width]
    if extra > 0 and not any("".join(row[len(header) :]).strip() for row in body):
        return header + [""] * extra
    return header
