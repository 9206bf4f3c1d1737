import numpy as np
import pytest

from runner.steps.networks.windows import EMPTY, RowHistory, Windows


def series(random, rows):
    return RowHistory(
        random.normal(size=(rows, 2)),
        random.integers(0, 15, rows),
        random.choice(["a", "bb"], rows),
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_window_is_the_row_after_the_latest_earlier_rows_of_its_group(seed):
    random = np.random.default_rng(seed)
    rows, length = series(random, 40), int(random.integers(1, 8))
    found = Windows(rows, length).positions(np.arange(40))
    for row in range(40):
        earlier = [
            other
            for other in sorted(range(40), key=lambda other: rows.time[other])
            if rows.group[other] == rows.group[row] and rows.time[other] < rows.time[row]
        ]
        assert found[row].tolist() == ([EMPTY] * length + earlier + [row])[-length:]


def test_new_rows_get_their_history_and_replace_those_of_their_own_time():
    group = np.zeros(4)
    history = RowHistory(np.array([[1.0], [2], [3], [9]]), np.array([1, 2, 3, 9]), group)
    new = RowHistory(np.array([[40.0], [30]]), np.array([4, 3]), group[:2])
    windows = Windows(new.after(history), 4)(np.arange(2))
    assert windows[..., 0].tolist() == [[1, 2, 30, 40], [0, 1, 2, 30]]
    assert windows[..., 1].tolist() == [[0, 0, 0, 0], [1, 0, 0, 0]]
