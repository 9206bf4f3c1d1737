import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.data.bands import as_levels


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ([2.0, 1.0, None], ["1", "2", "(missing)"]),
        (np.arange(20.0), ["0 to 3", "4 to 7", "8 to 11", "12 to 15", "16 to 19"]),
        ([0.0] * 200 + [*range(1, 20)], ["0", "1 to 19"]),
        ([1.00001, 1.00002], ["1.00001", "1.00002"]),
        (pd.date_range("2024-01-20", periods=45), ["2024-01", "2024-02", "2024-03"]),
        (pd.Categorical(["high", "low"], ["low", "mid", "high"], ordered=True), ["low", "high"]),
        (["big"] * 10 + [f"id{n}" for n in range(60)], ["big", "(rare levels)"]),
        ([np.nan, np.nan], ["(missing)"]),
    ],
)
def test_levels_are_named(values, names):
    assert as_levels(pd.Series(values))[1] == names


@given(st.lists(st.floats(-1e6, 1e6) | st.just(np.nan), min_size=1, max_size=60))
def test_bands_rise_with_the_values_and_none_is_empty(values):
    column = pd.Series(sorted(values, key=lambda value: (np.isnan(value), value)))
    codes, names = as_levels(column)
    assert set(np.diff(codes, prepend=0)) <= {0, 1} and codes[-1] + 1 == len(set(names))
    assert (pd.Series(codes).groupby(column).nunique() == 1).all()
