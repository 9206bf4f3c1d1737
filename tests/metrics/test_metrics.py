import numpy as np
import pytest
from imblearn.metrics import geometric_mean_score, specificity_score
from scipy import special
from sklearn import metrics as sk

from runner.config.library import Library
from runner.metrics.scoring import Truth, make_metric, score
from runner.option import Option
from runner.spec import Prediction

COSTS = {"false_positive": 2, "false_negative": 7}


def averaged(function):
    return lambda y, p, s, w: function(
        y, p, sample_weight=w, average="binary" if s.shape[1] == 2 else "macro"
    )


def of_labels(function):
    return lambda y, p, s, w: function(y, p, sample_weight=w)


def one_against_rest(function):
    def reference(y, p, s, w):
        labels = [1] if s.shape[1] == 2 else range(s.shape[1])
        return np.mean([function(y == k, s[:, k], sample_weight=w) for k in labels])

    return reference


def squared_correlation(y, p, s, w):
    covariance = np.cov(y, p, aweights=w)
    return covariance[0, 1] ** 2 / covariance[0, 0] / covariance[1, 1]


CLASSIFICATION = {
    "accuracy": of_labels(sk.accuracy_score),
    "error_rate": of_labels(sk.zero_one_loss),
    "balanced_accuracy": of_labels(sk.balanced_accuracy_score),
    "mean_class_error": lambda y, p, s, w: 1 - sk.balanced_accuracy_score(y, p, sample_weight=w),
    "precision": averaged(sk.precision_score),
    "recall": averaged(sk.recall_score),
    "f1": averaged(sk.f1_score),
    "specificity": averaged(
        lambda y, p, sample_weight, average: np.mean(
            [
                sk.recall_score(y != k, p != k, sample_weight=sample_weight)
                for k in ([1] if average == "binary" else range(3))
            ]
        )
    ),
    "gmean": of_labels(geometric_mean_score),
    "kappa": of_labels(sk.cohen_kappa_score),
    "mcc": of_labels(sk.matthews_corrcoef),
    "roc_auc": one_against_rest(sk.roc_auc_score),
    "gini": lambda *given: 2 * one_against_rest(sk.roc_auc_score)(*given) - 1,
    "average_precision": one_against_rest(sk.average_precision_score),
    "log_loss": lambda y, p, s, w: sk.log_loss(y, s, sample_weight=w),
    "brier": lambda y, p, s, w: sk.brier_score_loss(y, s, sample_weight=w),
    "cost": lambda y, p, s, w: np.average(2 * (p > y) + 7 * (p < y), weights=w),
}
REGRESSION = {
    "rmse": of_labels(sk.root_mean_squared_error),
    "mse": of_labels(sk.mean_squared_error),
    "mae": of_labels(sk.mean_absolute_error),
    "r2": of_labels(sk.r2_score),
    "adjusted_r2": lambda y, p, s, w: 1 - (1 - sk.r2_score(y, p, sample_weight=w)) * 79 / 76,
    "squared_correlation": squared_correlation,
    "rmsle": of_labels(sk.root_mean_squared_log_error),
    "mape": of_labels(sk.mean_absolute_percentage_error),
    "huber": lambda y, p, s, w: np.average(special.huber(1, y - p), weights=w),
    "pinball": of_labels(sk.mean_pinball_loss),
    "deviance": of_labels(sk.mean_poisson_deviance),
}
CASES = [(name, 0) for name in REGRESSION] + [
    (name, classes)
    for name in CLASSIFICATION
    for classes in (2, 3)
    if (name, classes) != ("cost", 3)
]


def metric(name, **changes):
    return make_metric(Option.parse({**Library().option("metric", name), **changes}), COSTS)


def example(classes):
    random = np.random.default_rng(classes)
    if not classes:
        truth = random.gamma(3, size=80)
        return truth, Prediction(truth * random.lognormal(0, 0.5, 80), features=3)
    truth = random.integers(0, classes, 80)
    votes = random.integers(1, 5, (80, classes)) + np.eye(classes)[truth]  # with many ties
    return truth, Prediction(votes.argmax(axis=1), votes / votes.sum(axis=1, keepdims=True), True)


@pytest.mark.parametrize(("name", "classes"), CASES)
def test_plain_weighted_and_bootstrapped_values_are_the_libraries(name, classes):
    truth, prediction = example(classes)
    random, reference = np.random.default_rng(0), (CLASSIFICATION | REGRESSION)[name]
    draws = random.multinomial(80, np.full(80, 1 / 80), 2)
    for weights, counts in [
        (None, None),
        (random.uniform(size=80), None),
        (random.uniform(size=80), draws),
    ]:
        rows = Truth(truth, weights, classes, 1 if classes == 2 else None)
        outcome = rows.outcome(np.arange(80), prediction, counts)
        each = [weights] if counts is None else counts * weights
        expected = [reference(truth, prediction.values, prediction.scores, w) for w in each]
        assert metric(name)(outcome) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("name", ["recall", "kappa", "roc_auc", "average_precision"])
def test_bootstrapped_values_of_many_classes_are_the_libraries(name):
    random = np.random.default_rng(0)
    truth, draws = np.arange(400) % 40, random.uniform(size=(2, 400))
    scores = random.normal(size=(400, 40)).round(1) + np.eye(40)[truth]
    prediction = Prediction(scores.argmax(axis=1), scores)
    outcome = Truth(truth, None, 40).outcome(np.arange(400), prediction, draws)
    expected = [CLASSIFICATION[name](truth, prediction.values, scores, w) for w in draws]
    assert metric(name)(outcome) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_a_mean_over_classes_is_undefined_only_for_weightings_that_lack_one(name):
    truth, prediction = example(3)
    draws, rows = np.array([truth != 2, np.ones(80)]), Truth(truth, None, 3)
    whole = CLASSIFICATION[name](truth, prediction.values, prediction.scores, None)
    for counts, expected in [(draws, [np.nan, whole]), (draws[:1], [np.nan])]:
        found = metric(name)(rows.outcome(np.arange(80), prediction, counts))
        assert found == pytest.approx(expected, nan_ok=True)


def test_specificity_is_imbalanced_learns():
    truth, prediction = example(3)
    outcome = Truth(truth, None, 3).outcome(np.arange(80), prediction)
    expected = specificity_score(truth, prediction.values, average="macro")
    assert metric("specificity")(outcome)[0] == pytest.approx(expected)


@pytest.mark.parametrize("power", [0, 1.5, 2, 3])
def test_deviance_of_each_family(power):
    truth, prediction = example(0)
    value = metric("deviance", power=power)(Truth(truth).outcome(np.arange(80), prediction))[0]
    assert value == pytest.approx(sk.mean_tweedie_deviance(truth, prediction.values, power=power))


def test_an_undefined_metric_alone_is_blank():
    outcome = Truth(np.array([0.0, 2.0])).outcome(np.arange(2), Prediction(np.array([1.0, 1.0])))
    scores, notes = score([metric("mape"), metric("mae")], outcome)
    assert scores == {"mape": None, "mae": 1} and notes == ["no mape: a target is 0"]


@pytest.mark.parametrize("labels", [("stay", "churn"), (2, 1), (1, 2), (False, True)])
def test_scores_do_not_depend_on_the_labels(sweep, table, labels):
    frame, names = table(), ["roc_auc", "f1", "precision", "average_precision"]
    renamed = frame.assign(y=[labels[int(label == "yes")] for label in frame.y])
    plain, other = (sweep(f, model="logistic").results[names].iloc[0] for f in (frame, renamed))
    assert other.tolist() == pytest.approx(plain.tolist(), abs=1e-6) and plain.roc_auc > 0.8


def test_a_users_own_metric_ranks_and_tunes(sweep, table, tmp_path):
    (tmp_path / "conf/metric").mkdir(parents=True)
    (tmp_path / "conf/metric/f2.yaml").write_text(
        "_target_: sklearn.metrics.fbeta_score\nbeta: 2\n_meta_: {better: higher}\n"
    )
    frame = table().replace({"yes": "churn", "no": "stay"})
    run = sweep(
        frame,
        "validation.folds=2",
        metric="f2",
        model="logistic",
        threshold="none,tuned",
        config_dir=tmp_path / "conf",
    )
    precision, recall = run.scores.precision, run.scores.recall
    assert run.scores.f2.tolist() == pytest.approx(
        5 * precision * recall / (4 * precision + recall)
    )
    assert run.results.threshold[0] == "tuned"
