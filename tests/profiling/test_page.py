import re
import shlex
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import runner
from runner.profiling.cards import card_blocks
from runner.profiling.levels import telling_levels
from runner.profiling.target_chart import target_chart
from runner.reports.figures import render
from runner.reports.page import Page, Section, write_page
from tests.profiling.test_profile import profiled

MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    make = np.r_[["dear"] * 3, ["cheap"] * 2, [f"m{n % 14}" for n in range(195)]]
    x = rng.normal(size=200)
    price = 100 + 10 * x + 500 * (make == "dear") - 90 * (make == "cheap")
    columns = {"make": make, "x": np.where(np.arange(200) % 10, x, np.nan), "price": price}
    return pd.DataFrame(columns | {MARKUP: np.where(x > 1, MARKUP, "plain")})


def cards(profile):
    return {card.title: card.blocks for card in card_blocks(profile)[-1].cards}


def texts(chart):
    return [
        node.text for node in ElementTree.fromstring(render(chart)["svg"]).findall(".//{*}text")
    ]


def test_a_card_has_the_distribution_the_missing_share_and_the_targets_means(frame):
    found = cards(profiled(frame, "price"))
    facts, histogram, quarters, missing = found["x"]
    assert "10% missing" in facts and histogram.counts.sum() == 180
    means = frame["price"].groupby(pd.qcut(frame["x"], 4)).mean()
    assert quarters.endswith(" → ".join(f"{mean:.4g}" for mean in means))
    assert missing.endswith(f"{frame['price'][frame['x'].isna()].mean():.4g}")
    rows = {row.label: row for row in found["make"][1].rows}
    assert {"dear", "cheap", "(10 other levels)"} <= set(rows)
    assert sum(row.share for row in rows.values()) == pytest.approx(1)
    assert rows["dear"].remark == f"{frame['price'][:3].mean():.4g}"


def test_a_card_gives_the_share_of_the_rarer_class_or_the_commonest_of_many(frame):
    (_, levels) = cards(profiled(frame, MARKUP))["make"]
    shares = (frame[MARKUP] == MARKUP).groupby(frame["make"]).mean()
    assert levels.heading == f"Share with {MARKUP} = {MARKUP}"
    assert all(row.remark == f"{shares[row.label]:.0%}" for row in levels.rows[:-1])
    few = frame.assign(make=np.where(frame["price"] > 105, "high", frame["make"].str[0]))
    assert re.search(r": m \d+% → .* → high 100%$", cards(profiled(few, "make"))["x"][2])


def test_every_kind_of_column_gets_a_small_card_that_keeps_text_as_text(frame, tmp_path):
    table = frame.assign(
        day=pd.date_range("2020-01-01", periods=200, tz="Europe/Paris"),
        empty=np.nan,
        same=1.0,
        mostly=np.minimum(np.arange(200), 20),
        id=[f"secret{n}" for n in range(200)],
        phone=np.arange(200) * 3.5 + 7777,
    )
    keys = {"target": "price", "dataset__drop": "phone", "report": False}
    done = runner.profile(table, **keys, output_dir=tmp_path / "p")
    page = write_page(Page("", "", [Section("", card_blocks(done))]), tmp_path).read_text()
    drawn = re.findall(r"<article.*?</article>", page, re.S)
    assert len(drawn) == table.shape[1] and max(map(len, drawn)) < 1200
    assert MARKUP not in page and "secret" not in page and "over time" in page
    assert "7777" not in page and cards(done)["phone"][1].counts.sum() == 200
    assert cards(done)["mostly"][2].count("→") == 1


@pytest.mark.parametrize("target", ["price", MARKUP])
def test_the_target_chart_keeps_the_extremes_and_counts_what_it_leaves_out(frame, target):
    table = frame.assign(**{MARKUP: np.where(frame["make"] == "dear", "rare", frame[MARKUP])})
    drawn = texts(target_chart(profiled(table, target), ["make"]))
    assert {"dear (3)", "10 of 16 levels"} <= set(drawn)
    assert target != "price" or "cheap (2)" in drawn
    assert sum(int(n) for text in drawn for n in re.findall(r"\((\d+)\)", text)) == len(frame)


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9)), min_size=1, max_size=30))
def test_chosen_levels_hold_the_highest_the_lowest_and_the_commonest(levels):
    sizes, scores = np.array(levels, dtype=float).T
    chosen = telling_levels(sizes, [scores], 5)
    assert len(set(chosen)) == min(5, len(levels)) and sizes[chosen[0]] == sizes.max()
    assert (scores[chosen].min(), scores[chosen].max()) == (scores.min(), scores.max())


def test_only_a_column_that_is_nearly_all_one_value_is_called_so():
    at = np.arange(3000)
    frame = pd.DataFrame({"spike": np.where(at < 510, 0, at % 200 + 1), "y": at % 7 + 0.5})
    frame["ticked"] = np.where(at < 510, 1, np.nan)
    found = profiled(frame, "y")
    assert found.columns["near_zero_variance"].tolist() == [True, False, True]
    assert "nzv" not in found.command
    told = {v.title: v.finding for v in profiled(frame.assign(flat=at < 30), "y").verdicts}
    assert told["Near-zero variance"].endswith("same value in flat (99%).")
    assert told["One common value"].endswith("in spike (17%) and ticked (17%).")


@pytest.mark.parametrize("built_in", [True, False])
def test_the_command_suggested_from_a_saved_config_has_its_data(frame, tmp_path, built_in):
    keys = {"data": frame, "target": "price", "dataset__drop": [MARKUP]}
    keys = {"dataset": "grunfeld", "dataset__query": "firm != 'IBM'"} if built_in else keys
    first = runner.profile(**keys, report=False, output_dir=tmp_path / "a")
    words = shlex.split(runner.reproduce(first.folder, output_dir=tmp_path / "b").command)
    data = [word for word in words if word.startswith("dataset")]
    again = runner.profile(data, report=False, output_dir=tmp_path / "c")
    assert again.columns.equals(first.columns)
