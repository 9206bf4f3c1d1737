"""Whether the winner does clearly worse on the latest rows than on shuffled ones."""

from collections.abc import Iterator

import numpy as np

from runner.data.names import quoted
from runner.formatting import format_value
from runner.summary import LaterCheck, Summary
from runner.verdict import Verdict
from runner.wording import counted, shell_line

_STANDARD_ERRORS = 2.75
_TRIVIAL = 0.01
_PER_LOST_ROW = 0.2
"""Both are shares of the score. The second is what having no training rows at all would excuse."""


def later_verdicts(summary: Summary, sign: int) -> Iterator[Verdict]:
    check, later = summary.later_check, summary.later
    shuffled = summary.corrected.estimate if summary.corrected else summary.cv
    if check is None or later is None or shuffled is None:
        return
    if not sign * (shuffled - later) > _allowance(check, shuffled, summary.cv_std):
        return
    order = f"by {quoted(check.column)}" if check.column else "in the table's order"
    finding = (
        f"Trained on the earlier rows, the best has {summary.metric} {format_value(later)} on the "
        f"latest {counted(check.rows, 'row')} {order}, clearly worse than {format_value(shuffled)} "
        "on shuffled rows. The other scores are too good for rows yet to come."
    )
    advice = f"To rank and score by time, set `{shell_line(check.keys)}`."
    yield Verdict("warning", "Later rows", finding, advice)


def _allowance(check: LaterCheck, shuffled: float, fold_std: float | None) -> float:
    """For the noise of both scores, and for a smaller training set than the folds had.

    The folds' spread counts what a bootstrap of rows misses: groups, and the fit's own luck.
    """
    by_folds = np.nan_to_num(fold_std or 0) * np.sqrt(check.fold_rows / check.rows)
    both = np.sqrt(1 + check.rows / (check.fold_rows + check.fold_training_rows))
    fewer = max(0, 1 - check.training_rows / check.fold_training_rows)
    noise = max(check.noise or 0, by_folds) * both
    return _STANDARD_ERRORS * noise + abs(shuffled) * (_TRIVIAL + _PER_LOST_ROW * fewer)
