import numpy as np
import pytest
from sklearn import metrics

from runner.metrics.outcome import Outcome
from runner.metrics.twins import twin_of
from runner.spec import Prediction

AVERAGED = [
    (name, {"average": average, **more}, 2 if average == "binary" else 4)
    for name, more in [
        ("f1_score", {}),
        ("fbeta_score", {"beta": 2}),
        ("precision_score", {}),
        ("precision_score", {"zero_division": 1}),
        ("recall_score", {}),
        ("jaccard_score", {}),
    ]
    for average in ("binary", "micro", "macro", "weighted")
]
OF_LABELS = ("balanced_accuracy_score", "cohen_kappa_score", "matthews_corrcoef")
OF_NUMBERS = (
    *("mean_absolute_percentage_error", "mean_squared_log_error", "root_mean_squared_log_error"),
    *("mean_poisson_deviance", "mean_gamma_deviance"),
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "keywords", "classes"),
    [
        *AVERAGED,
        *((name, {}, 4) for name in OF_LABELS),
        *((name, {}, 0) for name in OF_NUMBERS),
        ("roc_auc_score", {"average": "weighted", "multi_class": "ovr"}, 3),
    ],
)
def test_a_twin_equals_scikit_learn_also_where_a_class_is_absent(name, keywords, classes):
    random = np.random.default_rng(0)
    truth, said = (
        random.integers(min(classes, 3), size=(2, 30)) if classes else random.gamma(2, size=(2, 30))
    )
    if classes == 4:
        truth[0] = 3  # rare, and never called
    scores = random.dirichlet(np.ones(3), 30)
    draws = random.poisson(size=(6, 30))
    outcome = Outcome(truth, Prediction(said, scores, True), draws * 1.0, classes)
    given = scores if name == "roc_auc_score" else said
    samples = (np.repeat(np.arange(30), draw) for draw in draws)
    expected = [getattr(metrics, name)(truth[at], given[at], **keywords) for at in samples]
    with np.errstate(all="ignore"):
        found = twin_of(f"sklearn.metrics.{name}", keywords, list(range(classes)))(outcome)
    assert found.tolist() == pytest.approx(expected)


def test_other_keywords_have_no_twin():
    assert twin_of("sklearn.metrics.cohen_kappa_score", {"weights": "linear"}, [0, 1, 2]) is None
    assert twin_of("sklearn.metrics.roc_auc_score", {"average": "micro"}, [0, 1, 2]) is None
