"""Header rows and titles that stand among a table's rows: a survey export's, a second block's."""

import re
from collections.abc import Sequence

import numpy as np

from runner.data.cells import MISSING_WORDS, Text, cell_at, fits
from runner.data.table import RawTable

_VALUE = r"[^\w]{0,3}[0-9][-0-9.,:/T ]*(?:[AP]M|Z)?[^\w]{0,3}"
_QUESTION = re.compile(r".*\?.*|(Open-Ended )?Response|\S+( \S+){3,}")
_MOST_ROWS = 3
_ROWS_COMPARED = 200


def survey_headers(table: RawTable) -> list[int]:
    """The first rows, if they hold the questions' text or the export's own codes."""
    rows = range(min(_MOST_ROWS, len(table) - 1))
    for row in rows:
        cells = [cell_at(column, row) for column in table.columns.values()]
        if sum(cell.startswith('{"ImportId"') for cell in cells) * 2 > len(cells):
            return list(range(row + 1))
    for count in range(len(rows), 0, -1):
        if all(_heads_columns(table, row, count) for row in range(count)):
            return list(range(count))
    return []


def _heads_columns(table: RawTable, row: int, start: int) -> bool:
    """Whether the row has no number, and words that are foreign to the columns from `start` on."""
    cells = {name: cell_at(column, row) for name, column in table.columns.items()}
    if len(table) - start < 3 or any(re.fullmatch(_VALUE, cell) for cell in cells.values()):
        return False
    atop_values = atop_answers = 0
    asks = False
    for name, column in table.columns.items():
        if not isinstance(column, Text) or cells[name] in MISSING_WORDS:
            continue
        below = column[start : start + _ROWS_COMPARED].without(MISSING_WORDS)
        if below.words.index(cells[name]).as_py() >= 0:
            if len(below.words) > 1:  # A tick box may hold its own heading.
                return False
        elif len(below.words) and fits(below.words, _VALUE).all():
            atop_values += 1
            asks |= bool(_QUESTION.fullmatch(cells[name]))
        elif 0 < len(below.words) * 3 <= np.count_nonzero(below.codes >= 0):
            atop_answers += 1
            asks |= bool(_QUESTION.fullmatch(cells[name]))
    return atop_values > 1 or (asks and atop_values + atop_answers > 1)


def block_titles(table: RawTable, headers: Sequence[int], blank: np.ndarray) -> list[int]:
    """The rows just above a repeated header that hold only words in their first cell."""
    (first, *others), titles = table.columns.values(), []
    for header in headers:
        for row in range(header - 1, max(header - 2 * _MOST_ROWS, 0), -1):
            if blank[row]:
                continue
            cell = cell_at(first, row)
            if re.fullmatch(_VALUE, cell) or any(cell_at(other, row) for other in others):
                break
            titles.append(row)
    return sorted(titles)
