import numpy as np
import pandas as pd
import pytest

from runner.stats.correlation import PairSums


@pytest.mark.parametrize("missing_from", [0, 40, 90])
def test_blocks_with_and_without_missing_values_add_up_to_what_pandas_gives(missing_from):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 5)) @ rng.normal(size=(5, 5)) + 1e6
    X[:, 3] = 0.1
    X[missing_from:][rng.random((90 - missing_from, 5)) < 0.3] = np.nan
    frame = pd.DataFrame(X)
    sums = PairSums.of(np.split(X, 3), frame.mean().to_numpy())
    np.testing.assert_allclose(sums.covariance(), frame.cov(), atol=1e-8)
    np.testing.assert_allclose(sums.correlation(), frame.corr(), atol=1e-8)
