import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_validate

import runner
from runner.errors import ConfigError, DataError
from runner.runs.reopen import reopen

pytestmark = pytest.mark.skipif(
    not (find_spec("torch") and find_spec("skorch")),
    reason='the networks are not tested without PyTorch: pip install ".[deep]"',
)

QUIET = {"report": False, "progress": False, "executor__workers": 1}
SERIES = ("dataset.time=day", "dataset.group=shop", "validation=time_series", "validation.folds=2")


def panel(lag):
    """Three shops in shuffled rows. Sales follow the same shop's x of `lag` days before."""
    random = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", periods=250)
    frame = pd.DataFrame({"shop": np.repeat(["a", "b", "c"], 250), "day": np.tile(days, 3)})
    frame["x"] = random.normal(size=750)
    frame["sales"] = 1000 + 50 * frame.groupby("shop")["x"].shift(lag) + random.normal(0, 5, 750)
    return frame.dropna().sample(frac=1, random_state=0).reset_index(drop=True)


def sweep(frame, folder, *overrides):
    models = ("model=linear,rnn,lstm", "model.window=4", "model.epochs=30")
    return runner.run(
        frame, *SERIES, *models, *overrides, target="sales", output_dir=folder, **QUIET
    )


@pytest.fixture(scope="module")
def lagged(tmp_path_factory):
    return sweep(panel(2), tmp_path_factory.mktemp("lagged"))


def test_recurrent_networks_learn_from_earlier_rows(lagged):
    r2 = lagged.results.set_index("model")["r2"]
    assert r2["linear"] < 0.05
    assert min(r2["rnn"], r2["lstm"]) > 0.85


def test_later_rows_stay_out_of_reach(tmp_path):
    assert sweep(panel(-1), tmp_path, "refit=false").results["r2"].max() < 0.05


def test_scores_are_those_of_the_plain_pipeline(lagged):
    opened, winner = reopen(lagged), lagged.candidate()
    with lagged.store() as store:
        folds = [(split.train, split.test) for split in store.splits("cv")]
    frame = opened.dataset.frame
    pipeline = opened.workspace.registry.pipeline(winner)
    plain = cross_validate(pipeline, frame, frame["sales"], cv=folds, scoring="r2")["test_score"]
    assert lagged.scores.query("id == @winner.id")["r2"].tolist() == pytest.approx(plain, rel=1e-8)


def test_the_saved_model_answers_in_the_order_asked_and_from_the_past_alone(lagged):
    frame = panel(2)
    late = frame[frame["day"] >= "2020-07-01"]
    whole = pd.Series(lagged.model.predict(frame), frame.index)
    assert lagged.model.predict(late[::-1]) == pytest.approx(whole[late.index[::-1]], rel=1e-9)
    unseen = (frame["day"] > "2020-05-01") | (frame["shop"] != "a")
    changed = lagged.model.predict(frame.assign(x=frame["x"].mask(unseen, 9.0)))
    assert changed[~unseen] == pytest.approx(whole[~unseen], rel=1e-9)
    with pytest.raises(DataError, match='"shop"'):
        lagged.model.predict(frame.drop(columns="shop"))


def test_early_stopping_watches_the_latest_training_rows(lagged):
    network = lagged.model[-1].estimator_
    fitted, watched = network.cv[-1]
    assert network.history_.time[fitted].max() < network.history_.time[watched].min()
    loss = network.losses_
    assert loss["validation"][loss["kept"] - 1] == pytest.approx(min(loss["validation"]), rel=1e-3)


def test_a_window_needs_a_time():
    with pytest.raises(ConfigError, match="dataset.time"):
        runner.plan("dataset=diabetes", "model=lstm")


def test_cnn_reads_digits(tmp_path):
    small = ("model.epochs=8", "model.channels=16", "validation=split", "metric=accuracy")
    run = runner.run(
        "dataset=digits", "model=cnn", "model.shape=[1,8,8]", *small, output_dir=tmp_path, **QUIET
    )
    assert min(run.summary["cv"], run.summary["holdout"]) > 0.94


def cnn(**params):
    from runner.steps.networks.images import CnnClassifier

    return CnnClassifier(**{"epochs": 1, "channels": 2, "early_stopping": False, **params})


PIXELS, LABELS = np.random.default_rng(0).normal(size=(40, 36)), np.arange(40) % 2


@pytest.mark.parametrize(
    "change",
    [
        {"layers": [3]},
        {"activation": "tanh"},
        {"kernel": 2},
        {"stride": 2},
        {"padding": 2},
        {"pooling": "average"},
        {"pooling": "none"},
        {"dropout": 0.5},
        {"epochs": 2},
        {"learning_rate": 0.1},
        {"shape": [36]},
        {"shape": [3, 3, 4]},
        {"random_state": 1},
    ],
    ids=str,
)
def test_each_setting_has_an_effect_and_fits_repeat(change):
    usual, changed = cnn().fit(PIXELS, LABELS), cnn(**change).fit(PIXELS, LABELS)
    again = clone(changed).fit(PIXELS, LABELS)
    assert (changed.predict_proba(PIXELS) == again.predict_proba(PIXELS)).all()
    assert (changed.predict_proba(PIXELS) != usual.predict_proba(PIXELS)).any()


def test_weights_reach_the_loss():
    fitted = cnn(epochs=30).fit(np.zeros((40, 4)), LABELS, sample_weight=1 + 8 * LABELS)
    assert fitted.predict_proba(np.zeros((1, 4)))[0, 1] == pytest.approx(0.9, abs=0.08)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"shape": [1, 8, 8]}, "64 pixels, but there are 36"),
        ({"padding": "valid"}, "at layer 2 the image has shrunk to 2 x 2"),
        ({"learning_rate": 1e30, "epochs": 3}, "lower model.learning_rate"),
    ],
)
def test_a_network_that_cannot_work_says_why(change, words):
    with pytest.raises(ConfigError, match=words):
        cnn(**change).fit(PIXELS, LABELS)


def test_planning_imports_no_torch():
    code = "import runner, sys; runner.plan('dataset=digits', 'model=cnn'); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "runner.steps.networks.images" in done.stdout.split()
    assert "torch" not in done.stdout.split()


def test_the_report_draws_the_loss(lagged):
    runner.report(lagged)
    assert "early stopping" in (lagged.folder / "figures" / "loss.svg").read_text()
