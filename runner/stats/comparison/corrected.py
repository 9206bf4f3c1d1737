"""The winner's score, corrected for its having been picked (Tsamardinos et al. 2018).

Each bootstrap sample picks its own winner on the rows that it drew, and scores it on the rest.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from runner.metrics.scoring import Metric
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.stats.comparison.paired import LEVEL
from runner.stats.comparison.row_level import INFLATION
from runner.summary import Corrected
from runner.wording import counted

DRAWS = (100, 1_000)
MAX_WORK = 3_000_000_000
"""Draws x candidates x scored rows x the metric's passes over them."""

_USUAL_WORK = 40_000_000
_CHUNK_CELLS = 2_000_000
_KEPT_CELLS = 8_000_000
_FEWEST_UNITS = 10
_PILOT_DRAWS = 16
_PILOT_MARGIN = 6.0
_ERRATIC = 2.0
_WIDER_FOR_NUMBERS = np.sqrt(INFLATION / (math.e - 1))
"""Scores on left-out rows vary e - 1 times as much as a mean over all rows. For classes that covers
the truth often enough, but errors in numbers have long tails, and need the whole inflation."""
SKEW_ALLOWANCE = 4.0
"""A sample that lacks the rare large errors looks both better and steadier than it is. For losses
with a skewness near 5, that moves the worse end by about this share, over the root of the rows."""


class NotApplicable(Exception):
    """Why the method gives no number here, as the end of a sentence."""


class _Bootstrap:
    """A row's repeats, and a group's rows, are drawn together."""

    def __init__(self, data: OutOfFold, metric: Metric, draws: int, seed: int) -> None:
        self.data, self.metric, self.draws = data, metric, draws
        count, self._units = data.units
        if count < _FEWEST_UNITS:
            what = "rows" if data.groups is None else "groups"
            raise NotApplicable(f"{count} scored {what} are too few to bootstrap")
        random = np.random.default_rng(seed)
        self._counts = np.empty((draws, count), dtype=np.uint8)
        for row in self._counts:
            row[:] = np.bincount(random.integers(count, size=count), minlength=count)
        small = draws * sum(map(len, self._units)) <= _KEPT_CELLS
        self._kept = {side: list(self._weights(side)) for side in (True, False)} if small else {}

    def _weights(self, drawn: bool) -> Iterator[tuple[int, slice, np.ndarray]]:
        for fold, units in enumerate(self._units):
            step = max(_CHUNK_CELLS // len(units), 1)
            for start in range(0, self.draws, step):
                counts = self._counts[start : start + step, units]
                yield fold, slice(start, start + step), (counts if drawn else counts == 0) * 1.0

    def scores(self, candidate: str, drawn: bool) -> np.ndarray:
        """For each draw: the mean, higher being better, over the folds that can be scored."""
        data, predictions = self.data, self.data.predictions(candidate)
        found = np.empty((len(data.splits), self.draws))
        for fold, draws, weights in self._kept.get(drawn) or self._weights(drawn):
            outcome = data.truth.outcome(data.splits[fold].test, predictions[fold], weights)
            found[fold, draws] = self.metric(outcome)
        with np.errstate(invalid="ignore"):
            return self.metric.sign * np.nansum(found, axis=0) / np.isfinite(found).sum(axis=0)


def corrected_score(
    data: OutOfFold,
    metric: Metric,
    candidates: Sequence[str],
    means: np.ndarray,
    *,
    seed: int = 0,
    call_cost: int = 0,
    most_draws: int = DRAWS[1],
    leaks: Mapping[str, float] | None = None,
) -> Corrected:
    """`candidates` come in the sweep's order, which settles a draw's ties as it does the real ones.

    `call_cost` is the work, counted in rows, of a metric that is called once per draw and fold.
    `leaks` has how much too good a candidate's predictions may look on all the rows, drawn or not.
    """
    raw = metric.sign * means
    rows = sum(len(split.test) + call_cost for split in data.splits)
    rows *= metric.passes(data.truth.classes)
    if len(candidates) > 1 and len(candidates) * rows * DRAWS[0] > _USUAL_WORK:
        kept = _contenders(_Bootstrap(data, metric, _PILOT_DRAWS, seed + 1), candidates, raw)
        candidates, raw = [candidates[index] for index in kept], raw[kept]
    draws = int(np.clip(_USUAL_WORK // (len(candidates) * rows), DRAWS[0], most_draws))
    if draws * len(candidates) * rows > MAX_WORK:
        raise NotApplicable(
            f"{counted(len(candidates), 'candidate')} could be the best, too many to bootstrap "
            f"on this many rows{' and classes' if data.truth.classes > 2 else ''}"
        )
    bootstrap = _Bootstrap(data, metric, draws, seed)
    drawn = np.array([bootstrap.scores(name, True) for name in candidates])
    drawn[_erratic(drawn, raw)] = np.nan
    # In single precision, scores that differ only by rounding are equal.
    picks = np.nan_to_num(drawn, nan=-np.inf).astype(np.float32).argmax(axis=0)
    leaked = np.array([(leaks or {}).get(name, 0.0) for name in candidates])
    scores, shifts = _left_out(bootstrap, candidates, raw, picks, drawn, leaked)
    estimate = min((scores - shifts).mean(), (raw - leaked).max())
    worst, best = np.quantile(scores - shifts, [LEVEL / 2, 1 - LEVEL / 2])
    if not data.truth.classes:
        worst, best = (estimate + _WIDER_FOR_NUMBERS * (end - estimate) for end in (worst, best))
        worst -= (estimate - worst) * SKEW_ALLOWANCE / np.sqrt(data.units[0])
    if best > scores.max() or (scores == scores.max()).mean() > LEVEL / 2:
        best = scores.max()  # a perfect score is neither passed nor shifted
    low, high = sorted(metric.sign * end for end in (min(worst, estimate), max(best, estimate)))
    return Corrected(float(metric.sign * estimate), float(low), float(high), draws)


def _contenders(pilot: _Bootstrap, candidates: Sequence[str], raw: np.ndarray) -> np.ndarray:
    """All but those so far behind that they would win no draw."""
    drawn = np.array([pilot.scores(name, True) for name in candidates])
    spread = (drawn - drawn[raw.argmax()]).std(axis=1, ddof=1)
    return np.flatnonzero(~(raw.max() - raw > _PILOT_MARGIN * spread))


def _erratic(drawn: np.ndarray, raw: np.ndarray) -> np.ndarray:
    """The clear losers whose scores swing far more than the winner's, from a few huge errors.

    One wins just those draws that leave its worst rows out, and is then scored on them. That says
    nothing of the winner, which has no such errors.
    """
    spread = np.ma.masked_invalid(drawn).std(axis=1).filled(0)
    usual = spread[raw.argmax()]
    return (usual > 0) & (spread > _ERRATIC * usual) & (raw.max() - raw > usual)


def _left_out(
    bootstrap: _Bootstrap,
    candidates: Sequence[str],
    raw: np.ndarray,
    picks: np.ndarray,
    drawn: np.ndarray,
    leaked: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The score of each draw's pick on the rows that the draw left out, and its shift.

    Those are a third of each fold, and a metric such as RMSE or R2 runs lower on fewer rows.
    """
    found, shifts = np.full((2, len(picks)), np.nan)
    for pick in np.unique(picks):
        scores, won = bootstrap.scores(candidates[pick], False), picks == pick
        if np.isfinite(scores).any():
            found[won], shifts[won] = scores[won], _shift(scores[np.isfinite(scores)], raw[pick])
    scored = np.isfinite(found)
    usual = np.bincount(picks).argmax()
    spread = np.ptp(np.nanquantile(drawn[usual], [0.1, 0.9])) + 1e-6 * abs(raw[usual])
    if scored.mean() < 0.5 or abs(shifts[picks == usual][0]) > spread:
        raise NotApplicable(
            f"the folds are too small to give {bootstrap.metric.name} on a third of their rows"
        )
    return found[scored], (shifts + leaked[picks])[scored]


def _shift(scores: np.ndarray, raw: float) -> float:
    """How much better a candidate looks on left-out rows, over all draws, whoever won them.

    The shift goes as 1 / rows, and 1 / e of the rows are left out. So where few rows flatter a
    metric, a whole fold still flatters it by 1 / (e - 1) of the difference, which is added.
    """
    difference = scores.mean() - raw
    flattered = difference > 2 * scores.std() / np.sqrt(len(scores))
    return difference * (1 + flattered / (math.e - 1))
