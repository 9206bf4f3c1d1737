"""The command line's own way to import scikit-learn."""

import subprocess
import sys
import time

from runner import clock, versions
from runner.cli import startup
from tests.sweeps import ENVIRONMENT

_SCRIPT = """
import pickle, sys
from runner.cli import startup

startup.own_the_process()
startup.import_scikit_learn()
import runner.runs.sweep.start
import numpy as np, scipy, sklearn

later = startup._NEEDED_LATER.keys()
is_known = sklearn.__version__ in startup._KNOWN_SCIKIT_LEARN
if is_known and scipy.__version__.startswith(startup._KNOWN_SCIPY):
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


def test_no_fit_is_charged_for_a_late_import(monkeypatch):
    now = [0.0]

    def import_slowly(name):
        now[0] += 5
        return time

    monkeypatch.setattr(clock, "_uncharged", 0.0)
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(startup.importlib, "import_module", import_slowly)
    assert startup._LaterValue("time", "gmtime")(0).tm_year == 1970
    assert (now[0], clock.fit_time()) == (5, 0)


def test_an_unknown_scikit_learn_meets_no_stand_in(monkeypatch):
    met = []
    monkeypatch.setattr(startup, "_owned", True)
    monkeypatch.setattr(startup, "_NEEDED_LATER", {"scipy.never_imported": ()})
    monkeypatch.setattr(startup, "skip_scipy_docstrings", lambda: True)
    monkeypatch.setattr(startup.gc, "freeze", lambda: None)
    monkeypatch.setattr(
        startup.importlib,
        "import_module",
        lambda name: met.append("scipy.never_imported" in sys.modules),
    )
    for version, stands_in in (("1.9.1", True), ("1.9.99", False)):
        monkeypatch.setattr(versions, "versions", {"scikit-learn": version}.copy)
        startup.import_scikit_learn()
        assert met[-1] == stands_in
