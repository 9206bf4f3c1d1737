"""How a text file lays out its table, and the splitting of its lines into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from runner.data import limits
from runner.data.formats.header import ROWS_SEARCHED, Header, check_header, find_header
from runner.data.formats.headerless import column_names
from runner.data.table import ReadRequest
from runner.errors import DataError
from runner.wording import counted

_SEPARATORS = ",;\t| "
_CELLS_SEARCHED = 4_000
_SPACED_NUMBERS = re.compile(r"(^| )-?(\d+\.\d* +|\d+  +)-?\.?\d[\d.]*( |$)")
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    name: str
    separator: str
    header: list[str]
    """A name, maybe empty, for every cell of a row."""
    skipped: int
    """The lines before the first row of data."""
    has_header: bool = True
    notes: Sequence[str] = ()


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

    @property
    def evenness(self) -> float:
        width, body = len(self.names), self.body
        if _starts_with_row_names(self):
            return 1
        even = sum(len(row) >= width and not "".join(row[width:]).strip() for row in body)
        return round(even / len(body), 1) if body else 1

    @property
    def splits(self) -> bool:
        """Whether it parts the rows into cells, and into all of them."""
        if len(self.names) < 2:
            return False
        if self.separator == " ":
            return self.evenness == 1 and (len(self.body) > 1 or self.header.is_data)
        if self.separator == "\t" and self.body:
            return not all(any(map(_SPACED_NUMBERS.search, row)) for row in self.body[:20])
        return True

    @property
    def parts_numbers(self) -> bool:
        """Whether every comma might be a decimal one, which no header then shows."""
        pairs = (pair for row in self.rows[self.header.row :][:20] for pair in pairwise(row))
        between_digits = all(left[-1:].isdigit() and right[:1].isdigit() for left, right in pairs)
        return self.separator == "," and between_digits

    def merit(self) -> tuple[bool, bool, float, bool, bool, int, int]:
        header, splits = self.header, self.splits
        # Split at decimal commas, rows are even too; but then the real header looks like a title.
        if header.row and not header.is_data and all(map(str.isdecimal, self.names)):
            splits = False
        doubtful = header.is_data and self.parts_numbers
        plain = self.separator != " "
        return (
            header.hits > 0,
            splits,
            self.evenness,
            plain,
            not doubtful,
            -header.row,
            len(self.names),
        )


def reader_of(text: str, separator: str, strict: bool) -> Any:
    if separator == " ":  # It stands for any run of spaces and tabs.
        text = "\n".join(line.rstrip(" ") for line in text.replace("\t", " ").split("\n"))
    lines = io.StringIO(text)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _try(head: str, separator: str, request: ReadRequest, hinted: bool) -> _SeparatorTrial | None:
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
    header = find_header(rows, request)
    return _SeparatorTrial(separator, rows, ends, header) if header else None


def _rules_out_spaces(trial: _SeparatorTrial) -> bool:
    """Tabs that leave the rows uneven may be part of runs of spaces and tabs."""
    if trial.separator == "\t":
        return trial.splits and trial.evenness > 0.5 and not trial.header.row
    is_comment = trial.separator == ";" and not any(trial.names[:2])
    return len(trial.names) > 1 and not is_comment


def sniff(head: str, name: str, request: ReadRequest) -> Dialect:
    """Choose the separator under which the header holds the wanted names and the rows are even."""
    hint = re.match(r'"?sep=(.)"?[,;\t]*\n', head)
    given = request.settings.separator or (hint and hint[1] in _SEPARATORS and hint[1])
    head = "\n".join(head.split("\n", 10 * ROWS_SEARCHED)[: 10 * ROWS_SEARCHED])
    trials: list[_SeparatorTrial] = []
    usual = dict.fromkeys((request.separator or "").strip(" ") + _SEPARATORS)
    for separator in given or [one for one in usual if one in ",;" or one in head]:
        if separator == " " and any(map(_rules_out_spaces, trials)):
            break
        if trial := _try(head, separator, request, bool(hint)):
            trials.append(trial)
    if not trials:
        raise DataError(f"{name} holds no table: it is blank.")
    best = max(trials, key=_SeparatorTrial.merit)
    return _dialect(best, head, name, request)


def _dialect(trial: _SeparatorTrial, head: str, name: str, request: ReadRequest) -> Dialect:
    row, separator = trial.header.row, trial.separator
    where = f"line {trial.ends[row]} of {name}"
    if trial.header.is_data:
        header = column_names(trial.rows[row:], request, where)
        skipped = trial.ends[row - 1] if row else 0
        return Dialect(name, separator, header, skipped, False, [*_about_titles(trial, "data")])
    check_header(trial.rows, trial.header, request, where)
    header, notes = _padded(trial, head), [*_about_titles(trial, "header")]
    if header == ["", *trial.names] and any(trial.names):
        notes.append("The header is one cell short, so each row's first cell is taken as its name.")
    return Dialect(name, separator, header, trial.ends[row], True, notes)


def _about_titles(trial: _SeparatorTrial, below: str) -> Iterator[str]:
    if titles := sum(bool("".join(row).strip()) for row in trial.rows[: trial.header.row]):
        yield f"Skipped {counted(titles, 'line')} above the {below}."


def _starts_with_row_names(trial: _SeparatorTrial) -> bool:
    """Whether every row has one cell more than the header: a name, which has no header cell."""
    body, width = trial.body, len(trial.names) + 1
    if trial.header.is_data or width < 3 or len(body) < 3 or any(len(row) != width for row in body):
        return False
    first = [row[0].strip() for row in body]
    are_words = all(re.search(r"[^\W\d]", cell) for cell in first)
    are_counts = all(map(str.isdecimal, first)) and len(set(first)) == len(first)
    if not any(row[-1].strip() for row in body) or not (are_words or are_counts):
        return False
    if are_counts and sum(int(b) - int(a) == 1 for a, b in pairwise(first)) * 2 < len(first):
        return False
    return trial.separator != "," or not _may_be_one_number(body)


def _may_be_one_number(body: Sequence[Sequence[str]]) -> bool:
    """Whether some two cells side by side could be 1,200 or 1,5 in every row."""
    has_points = any(re.search(r"\d\.\d", cell) for row in body for cell in row)
    number = re.compile(
        r"\D{0,2}\d+,\d{3}(\.\d+)?\D{0,3}" if has_points else r"\D{0,2}\d+,\d+\D{0,3}"
    )
    return any(
        all(number.fullmatch(f"{row[at]},{row[at + 1]}") for row in body)
        for at in range(len(body[0]) - 1)
    )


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
    if _starts_with_row_names(trial):
        return ["", *header]
    if extra < 0 and not "".join(header[width:]).strip():
        return header[:width]
    if extra > 0 and not any("".join(row[len(header) :]).strip() for row in body):
        return header + [""] * extra
    return header
