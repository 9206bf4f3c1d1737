import numpy as np
import pytest
from scipy import stats

from runner.metrics.scoring import Truth
from runner.spec import Prediction, Split
from runner.stats.comparison.corrected import corrected_score
from runner.stats.comparison.fold_scores import FoldScores
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.stats.comparison.row_level import INFLATION, Influences
from runner.stats.comparison.standing import IntervalLimits, cheaper_stand_in
from tests.stats.test_comparison import binary, folds, metric


def numbers(truth, guesses, splits):
    def predictions(name):
        return [Prediction(guesses[int(name)][split.test]) for split in splits]

    return OutOfFold(Truth(truth), splits, predictions)


def scored(data, name, count, batches=100):
    chosen, predictions = metric(name), [data.predictions(str(k)) for k in range(count)]
    found = FoldScores(np.array([data.scores(chosen, p) for p in predictions]), chosen.sign, 0.25)
    return found.with_influences(Influences(data, chosen, batches), predictions)


def all_rows(count):
    return [Split(np.arange(count), np.arange(count))]


def test_the_variance_of_a_difference_in_auc_is_delongs():
    random = np.random.default_rng(0)
    labels = (random.random(400) < 0.3) * 1
    chances = random.random((2, 400)) * 0.6 + 0.2 * labels + 0.2 * random.random(400)
    wins = [(each[labels == 1, None] > each[labels == 0]) * 1.0 for each in chances]
    change = wins[0] - wins[1]
    delong = sum(change.mean(axis).var(ddof=1) / change.shape[1 - axis] for axis in (0, 1))
    found = scored(binary(labels, chances, all_rows(400)), "roc_auc", 2, 400).against_best()
    assert found["se"].max() ** 2 / INFLATION == pytest.approx(delong, rel=0.03)


def test_the_variance_of_a_difference_in_a_loss_is_that_of_the_paired_errors():
    random = np.random.default_rng(1)
    truth = random.normal(size=300)
    guesses = truth + random.normal(size=(2, 300))
    errors = np.abs(guesses - truth)
    found = scored(numbers(truth, guesses, all_rows(300)), "mae", 2, 300).against_best()
    assert found["se"].max() ** 2 / INFLATION == pytest.approx(
        stats.sem(errors[0] - errors[1]) ** 2
    )


def test_equals_are_seldom_parted_and_a_worse_one_is_found():
    random, splits, false, found = np.random.default_rng(2), folds(300), [], []
    for _ in range(40):
        truth = random.normal(size=300)
        guesses = truth + random.normal(size=(12, 300)) * np.r_[[1] * 11, 1.5][:, None]
        tied = scored(numbers(truth, guesses, splits), "rmse", 12).against_best()["tied"]
        false.append(not tied[:11].all())
        found.append(not tied[11])
    assert np.mean(false) <= 0.05 and np.mean(found) > 0.9


def test_a_copy_of_the_best_is_tied_and_changes_no_verdict():
    random, splits = np.random.default_rng(3), folds(200)
    truth = random.normal(size=200)
    guesses = truth + random.normal(size=(3, 200)) * [[1], [1.1], [2]]
    once = scored(numbers(truth, guesses, splits), "rmse", 3).against_best()
    twice = scored(numbers(truth, guesses[[0, 1, 2, 0]], splits), "rmse", 4).against_best()
    assert twice["tied"].tolist() == [*once["tied"], True] == [True, True, False, True]


@pytest.mark.parametrize(
    ("noise", "seconds", "named"), [(0.03, 0.1, 1), (0.03, 0.6, None), (0.3, 0.1, None)]
)
def test_a_stand_in_is_much_cheaper_and_shown_to_be_close(noise, seconds, named):
    random, splits = np.random.default_rng(4), folds(200)
    truth = 3 * random.normal(size=200)
    best = truth + random.normal(size=200)
    rival = best + 0.005 * (best - truth) + noise * random.normal(size=200)
    found = scored(numbers(truth, [best, rival], splits), "rmse", 2)
    ties = found.against_best()
    assert ties["tied"].all()
    assert cheaper_stand_in(found, ties, np.array([1, seconds]), metric("rmse"), 3.0) == named


@pytest.mark.parametrize("rows", [40, 60, 200])
def test_a_perfect_accuracy_gets_about_the_exact_binomial_interval(rows):
    labels = np.arange(rows) % 2
    data, accuracy = binary(labels, [labels * 1.0], folds(rows)), metric("accuracy")
    raw = corrected_score(data, accuracy, ["0"], np.ones(1))
    found = IntervalLimits(data, accuracy, 0.5).corrected(raw)
    exact = stats.binomtest(rows, rows).proportion_ci().low
    assert (found.estimate, found.high) == (1, 1)
    assert 1 - found.low == pytest.approx(1 - exact, rel=0.15)


def test_a_loser_with_one_huge_error_leaves_the_winners_corrected_score_alone():
    random, splits = np.random.default_rng(5), folds(400)
    truth = random.normal(size=400)
    guesses = truth + random.normal(size=(2, 400)) * [[1], [0.9]]
    guesses[1, 7] = 100
    data, rmse = numbers(truth, guesses, splits), metric("rmse")
    means = np.array([data.scores(rmse, data.predictions(name)).mean() for name in "01"])
    alone = corrected_score(data, rmse, ["0"], means[:1])
    assert corrected_score(data, rmse, ["0", "1"], means).estimate == pytest.approx(alone.estimate)


@pytest.mark.filterwarnings("error")
def test_a_difference_that_no_row_moves_is_clear():
    labels = np.arange(60) % 2
    chances = [labels * 1.0, np.full(60, 0.5), np.random.default_rng(6).random(60)]
    found = scored(binary(labels, chances, folds(60)), "roc_auc", 3).against_best()
    assert found["tied"].tolist() == [True, False, False]
