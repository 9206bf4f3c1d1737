import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import runner
from runner.hypotheses.counts_chart import counts_chart
from runner.hypotheses.run import run_test
from runner.hypotheses.values import Question


def drawn(frame, **keys):
    chart, figure = counts_chart(run_test(frame, Question("chi2", "outcome", **keys))), Figure()
    chart.draw(figure)
    return chart.caption, figure.axes[0]


@pytest.mark.parametrize(("groups", "outcomes"), [(3, 2), (25, 14)])
def test_the_chart_of_counts_shows_the_outcome_within_each_group(groups, outcomes):
    rng = np.random.default_rng(0)
    sizes = {"outcome": outcomes, "group": groups}
    frame = pd.DataFrame({name: rng.integers(0, size, 900) for name, size in sizes.items()})
    frame.loc[frame["group"] == groups - 1, "outcome"] = 0
    caption, axes = drawn(frame, by="group")
    labels = [label.get_text().split()[0] for label in axes.get_yticklabels()]
    widths = np.array([[bar.get_width() for bar in bars] for bars in axes.containers])
    shares = (frame["outcome"] == 0).groupby(frame["group"]).mean()
    expected = [*shares[list(map(int, labels[:-1]))], (frame["outcome"] == 0).mean()]
    assert widths[0] == pytest.approx(expected) and widths.sum(axis=0) == pytest.approx(1)
    assert str(groups - 1) in labels and ("20 of 25 groups" in caption) == (groups > 20)


def test_one_column_is_drawn_against_its_expected_counts():
    _, axes = drawn(pd.DataFrame({"outcome": list("aaaaabbb")}), expected=(3, 1))
    assert [bar.get_width() for bar in axes.containers[0]] == [5, 3]
    assert [line[0, 0] for line in axes.collections[0].get_segments()] == [6, 2]


@pytest.mark.parametrize(("test", "rows", "then"), [("mann_whitney", 2, True), ("welch", 4, False)])
def test_subjects_are_advised_only_where_they_can_be_matched(tmp_path, test, rows, then):
    at = np.arange(24)
    frame = pd.DataFrame({"x": np.sin(at), "arm": at % 2, "person": at // rows})
    keys = {"test__value": "x", "test__by": "arm", "dataset__group": "person", "report": False}
    step = runner.hypothesis(frame, test=test, output_dir=tmp_path / "a", **keys).verdicts[0]
    assert ("test.subject" in step.next_step) == then
    if then:
        words = step.next_step.split("`")[1].split()
        again = runner.hypothesis(frame, words, output_dir=tmp_path / "b", **keys)
        assert "Independence" not in [verdict.title for verdict in again.verdicts]
