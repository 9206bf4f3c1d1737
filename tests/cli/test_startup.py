"""The command line's own way to import scikit-learn."""

import subprocess
import sys

from tests.sweeps import ENVIRONMENT

_SCRIPT = """
import pickle, sys
from runner.cli import startup

startup.own_the_process()
startup.import_scikit_learn()
import runner.runs.sweep.start
import numpy as np, scipy

later = startup._NEEDED_LATER.keys()
if scipy.__version__.startswith(startup._KNOWN_SCIPY):
    assert not later & sys.modules.keys(), later & sys.modules.keys()

from sklearn import covariance, isotonic, metrics, preprocessing

x = np.arange(8.0)[:, None]
assert metrics.auc([0, 1], [0, 1]) == 0.5
splines = pickle.loads(pickle.dumps(preprocessing.SplineTransformer().fit(x)))
np.testing.assert_allclose(splines.transform(x).sum(axis=1), 1)
assert isotonic.check_increasing(x[:, 0], x[:, 0])
assert covariance.MinCovDet(random_state=0).fit(x).location_ == 3.5
normal = preprocessing.QuantileTransformer(n_quantiles=8, output_distribution="normal")
assert abs(normal.fit(x).transform([[3.5]])) < 1e-9

from scipy.stats import rankdata

assert pickle.loads(pickle.dumps(rankdata)) is rankdata and "ranks" in rankdata.__doc__
assert not any(isinstance(module, startup._LaterModule) for module in sys.modules.values())
"""


def test_what_is_left_out_at_the_start_is_there_when_it_is_used():
    done = subprocess.run(
        [sys.executable, "-c", _SCRIPT], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
