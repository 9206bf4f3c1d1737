import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from runner.formatting import format_value
from runner.reports.formats import to_latex, to_markdown


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.123456, "0.1235"),
        (2010.0, "2010"),
        (1234567.8, "1,234,568"),
        (np.int64(38531), "38,531"),
        (3.3e-10, "3.3e-10"),
        (-0.0, "0"),
        (np.inf, "inf"),
        (np.nan, ""),
        (None, ""),
        (True, "True"),
        ([2, 27.5], "2, 27.5"),
        (pd.Timestamp("2024-01-02"), "2024-01-02"),
    ],
)
def test_values(value, text):
    assert format_value(value) == text


@given(st.text("a1_*|`<>&[]()!~$#\\", min_size=1, max_size=12))
def test_a_markdown_parser_gives_the_text_back(text):
    table = to_markdown(pd.DataFrame({"name": [text], "n": [1]}))
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table)
    cells = [token.children for token in tokens if token.type == "inline"]
    assert [[(part.type, part.content) for part in cell] for cell in cells[2:]] == [
        [("text", text)],
        [("text", "1")],
    ]


def test_latex():
    frame = pd.DataFrame({"a_b": [r"[5%] \x & $"], "p": [0.5]})
    assert [" ".join(line.split()) for line in to_latex(frame).splitlines()] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"a\_b & p \\",
        r"\midrule",
        r"{[}5\%{]} \textbackslash{}x \& \$ & 0.5 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]
