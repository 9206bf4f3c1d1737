"""Regular expressions give Python's answers, and none runs without end."""

import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.data import patterns
from runner.data.query import Query
from runner.errors import ConfigError

ENDLESS = pd.DataFrame({"name": pd.Series(["a" * 60 + "!", "aa", None], dtype="str")})
PIECES = [
    "a",
    "b+",
    "(a|ab)",
    "(b*)",
    r"(\w+)",
    ".",
    r"\d?",
    "[^a]",
    "^",
    "$",
    "|",
    "(?:ab)*?",
    r"\b",
]


def by_re(pattern, texts):
    found = (re.search(pattern, text) for text in texts)
    return [one and (one[min(one.re.groups, 1)] or "") for one in found]


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(PIECES), max_size=5), st.lists(st.text("ab1 ", max_size=6), max_size=5)
)
def test_matches_are_those_of_re(pieces, texts):
    pattern = "".join(pieces)
    assert patterns.first_matches(pattern, texts).tolist() == by_re(pattern, texts)


@pytest.mark.parametrize("pattern", [r", (\w+)\.", r"(?<=, )\w+", r"(\w)\1", "(?i)M(R)", "r{,1}a"])
def test_what_only_python_can_read(pattern):
    texts = ["Allen, Mr. W", "Peña, Señora. A", ""]
    assert patterns.first_matches(pattern, texts).tolist() == by_re(pattern, texts)


def test_backtracking_is_linear_or_stopped(monkeypatch):
    def rows(pattern):
        return Query(f"name.str.contains(r'{pattern}')", ["name"]).rows(ENDLESS).tolist()

    assert rows("^(a+)+$") == rows("^(?!.*!)") == [False, True, False]
    assert patterns.names_matching("^(a+)+$", tuple(ENDLESS["name"][:2])) == {"aa"}
    monkeypatch.setattr(patterns, "_SECONDS", 0.2)
    with pytest.raises(ConfigError, match="was stopped"):
        rows("^(?=a)(a+)+$")


def test_a_condition_stays_one_and_text_has_no_quantile():
    frame = pd.DataFrame({"w": pd.Series(["a", None], dtype="str")})
    assert Query("w.isna().abs()", ["w"]).rows(frame).tolist() == [False, True]
    with pytest.raises(ConfigError, match="can't be applied"):
        Query("w > w.quantile()", ["w"]).rows(frame)


@pytest.mark.filterwarnings("ignore:Possible nested set")  # from pandas
@pytest.mark.parametrize("pattern", [r"\w\. \w", r"\bÉ", "b$", r"\p{Lu}", "[[:upper:]]", r"\d"])
def test_a_query_finds_what_pandas_does(pattern):
    frame = pd.DataFrame({"w": pd.Series(["Mr. É x", "ab\n", "A1 b", "aa", None], dtype="str")})
    found = Query(f"w.str.contains({pattern!r})", ["w"]).rows(frame)
    assert found.tolist() == frame.w.str.contains(pattern).tolist()
