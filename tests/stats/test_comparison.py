import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.model_selection import KFold
from statsmodels.stats.multitest import multipletests

from runner.metrics.scoring import Truth, make_metric
from runner.runs.stored_results import packaged_metric
from runner.spec import Prediction, Split
from runner.stats.comparison import corrected
from runner.stats.comparison.balance import with_tuned_threshold
from runner.stats.comparison.corrected import NotApplicable, corrected_score
from runner.stats.comparison.curves import GRID, describe_fit
from runner.stats.comparison.datasets import fewest_data_sets, rank_over
from runner.stats.comparison.effects import edges, effects
from runner.stats.comparison.fold_scores import FoldScores
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.stats.comparison.paired import against_best


def metric(name):
    return make_metric(packaged_metric(name), {})


def best_first(scores):
    return scores[np.argsort(-scores.mean(axis=1), kind="stable")]


def folds(rows, count=5, repeats=1):
    cuts = [KFold(count, shuffle=True, random_state=n).split(range(rows)) for n in range(repeats)]
    return [Split(*cut) for repeat in cuts for cut in repeat]


def binary(labels, chances, splits, groups=None):
    """`chances` has a row for each candidate."""

    def predictions(name):
        parts = [chances[int(name)][split.test] for split in splits]
        return [Prediction((p > 0.5) * 1, np.column_stack([1 - p, p]), True) for p in parts]

    return OutOfFold(Truth(labels, None, 2, 1), splits, predictions, groups)


def correct(data, name, count):
    names = [str(k) for k in range(count)]
    means = np.array([data.scores(metric(name), data.predictions(k)).mean() for k in names])
    return corrected_score(data, metric(name), names, means), means


def test_two_candidates_get_the_corrected_t_test():
    scores = np.array([[0.9, 0.85, 0.88, 0.91, 0.86], [0.86, 0.84, 0.83, 0.9, 0.8]])
    plain = stats.ttest_rel(scores[1], scores[0])
    t = plain.statistic / np.sqrt(1 + 5 * 0.25)
    row = against_best(scores, 1, 0.25).iloc[1]
    assert row["p_adjusted"] == pytest.approx(2 * stats.t.sf(abs(t), 4))
    assert row["high"] == pytest.approx(-0.034 + stats.t.ppf(0.975, 4) * -0.034 / t)


@pytest.mark.parametrize("families", [30, 3])
def test_equal_candidates_are_parted_in_five_percent_of_sweeps(families):
    """The folds are correlated by just as much as the correction assumes, so there is no slack."""
    random, claims = np.random.default_rng(0), 0

    def noise(count):
        return random.normal(size=(count, 5)) + random.normal(size=(count, 1)) * np.sqrt(0.25)

    for _ in range(200):
        scores = np.repeat(noise(families), 30 // families, axis=0) + 0.05 * noise(30)
        claims += not against_best(best_first(scores), 1, 0.25)["tied"].all()
    assert 2 <= claims <= 17


def test_an_erratic_candidate_hides_no_other_difference():
    errors = 10 + np.random.default_rng(0).normal(size=(4, 10)) * 0.1
    errors[2] += 2
    errors[3, 0] = 1e12
    table = against_best(-best_first(-errors), -1, 1 / 9)
    assert table["tied"].tolist() == [True, True, False, True]


def test_identical_candidates_are_tied():
    assert against_best(np.tile([0.1, 0.7, 0.3], (4, 1)), 1, 0.5)["tied"].all()


@pytest.mark.parametrize("name", ["accuracy", "roc_auc"])
def test_the_best_of_many_guessers_is_corrected_to_chance(name):
    random, found = np.random.default_rng(1), []
    for _ in range(6):
        data = binary(np.arange(150) % 2, random.random((40, 150)), folds(150))
        result, means = correct(data, name, 40)
        found.append([means.max(), result.estimate])
        assert result.low < 0.5 < result.high
    raw, estimate = np.mean(found, axis=0)
    assert raw > 0.57 and estimate == pytest.approx(0.5, abs=0.03)


def test_the_correction_agrees_with_a_plain_loop():
    random, labels, splits = np.random.default_rng(2), np.arange(200) % 2, folds(200)
    chances = 0.35 + 0.3 * labels + random.normal(size=(8, 200)) * 0.3
    right, found = (chances > 0.5) == labels, []
    for _ in range(1500):
        counts = np.bincount(random.integers(200, size=200), minlength=200)
        drawn = np.mean([np.average(right[:, s.test], 1, counts[s.test]) for s in splits], axis=0)
        left = [s.test[counts[s.test] == 0] for s in splits]
        found.append(np.mean([right[drawn.argmax(), rows].mean() for rows in left]))
    result, _ = correct(binary(labels, chances, splits), "accuracy", 8)
    assert result.estimate == pytest.approx(np.mean(found), abs=0.005)
    assert [result.low, result.high] == pytest.approx(np.quantile(found, [0.025, 0.975]), abs=0.015)


def test_repeats_and_groups_are_drawn_together():
    labels, chances = np.arange(100) % 2, np.random.default_rng(3).random((30, 100))
    once, _ = correct(binary(labels, chances, folds(100)), "accuracy", 30)
    repeated, _ = correct(binary(labels, chances, folds(100, repeats=4)), "accuracy", 30)
    groups = np.repeat(np.arange(100), 6)
    splits = [
        Split(*(np.flatnonzero(np.isin(groups, r)) for r in (s.train, s.test))) for s in folds(100)
    ]
    grouped, _ = correct(binary(labels[groups], chances[:, groups], splits, groups), "accuracy", 30)
    assert grouped.estimate == pytest.approx(once.estimate)
    assert repeated.estimate == pytest.approx(once.estimate, abs=0.01)
    assert repeated.high - repeated.low == pytest.approx(once.high - once.low, rel=0.15)


def test_scores_of_different_folds_are_never_ranked_together():
    labels, splits = np.arange(100) % 2, folds(100)
    chances = labels * 0.01
    for number, split in enumerate(splits):
        chances[split.test] += number / 10
    data = binary(labels, [chances], splits)
    assert correct(data, "roc_auc", 1)[0].estimate == 1
    assert describe_fit(data, "0", True).curves[1].roc.min() == 1


def test_leaving_out_hopeless_candidates_changes_nothing(monkeypatch):
    random, labels = np.random.default_rng(4), np.arange(400) % 2
    skill = np.r_[[0.4] * 5, np.zeros(15)][:, None]
    data = binary(
        labels, 0.5 + skill * (labels - 0.5) + random.normal(size=(20, 400)) / 5, folds(400)
    )
    monkeypatch.setattr(corrected, "DRAWS", (1000, 1000))
    whole, _ = correct(data, "accuracy", 20)
    monkeypatch.setattr(corrected, "_USUAL_WORK", 1)
    monkeypatch.setattr(corrected, "_KEPT_CELLS", 1)
    monkeypatch.setattr(corrected, "_CHUNK_CELLS", 7000)
    monkeypatch.setattr(corrected, "MAX_WORK", 1000 * 400 * 10)
    assert correct(data, "accuracy", 20)[0] == whole
    monkeypatch.setattr(corrected, "MAX_WORK", 1000)
    with pytest.raises(NotApplicable, match="too many"):
        correct(data, "accuracy", 20)


def test_tiny_folds_give_no_r2():
    random, splits = np.random.default_rng(5), folds(40, 8)
    truth = random.normal(size=40)
    guess = truth + random.normal(size=40) / 2
    data = OutOfFold(Truth(truth), splits, lambda _: [Prediction(guess[s.test]) for s in splits])
    with pytest.raises(NotApplicable, match="too small"):
        correct(data, "r2", 1)


def changes(keys, settings, scores):
    folds = np.shape(scores)[1]
    return effects(keys, settings, FoldScores(np.array(scores), 1, 0.25), [1] * folds)


def test_each_value_counts_at_its_best():
    """On average ridge is better, as one value of lasso's grid is hopeless."""
    means = {("ridge", 1): 0.7, ("ridge", 9): 0.69, ("lasso", 1): 0.8, ("lasso", 9): 0.1}
    settings = [{"model": model, "model.alpha": alpha} for model, alpha in means]
    noise = np.random.default_rng(0).normal(0, 1e-3, (4, 5))
    table, (model, _) = changes(
        ["model", "model.alpha"], settings, noise + np.array([*means.values()])[:, None]
    )
    assert table[["value", "reference"]].to_numpy().tolist() == [["lasso", "ridge"], ["9", "1"]]
    assert table["effect"].tolist() == pytest.approx([0.1, -0.11], abs=0.003)
    assert (model.best, list(model.behind)) == ("lasso", ["ridge"])


def test_many_settings_give_a_value_no_edge_on_noise():
    random = np.random.default_rng(1)
    settings = [{"model": "a"}, *({"model": "b", "model.k": k} for k in range(40))]
    found = [changes(["model"], settings, random.normal(size=(41, 5)))[0] for _ in range(100)]
    assert abs(np.mean([table["effect"][0] for table in found])) < 0.2  # its best mean is 1 above


def test_a_parameter_gets_no_credit_for_its_model():
    tried = [("forest", 100), ("forest", 300), ("booster", 100), ("booster", 400)]
    settings = [{"model": model, "model.trees": trees} for model, trees in tried]
    scores = np.random.default_rng(0).normal(0, 1e-3, (4, 5)) + [[0.7], [0.7], [0.8], [0.8]]
    table, (trees,) = changes(["model.trees"], settings, scores)
    assert table["value"].tolist() == ["400"] and not trees.behind


def test_numbers_drawn_from_an_interval_get_no_credit_for_another_key():
    settings = [{"scaler": "ab"[n % 2], "model.tol": n / 7} for n in range(8)]
    scores = np.random.default_rng(0).normal(np.arange(8)[:, None] % 2, 1e-3, (8, 5))
    table, standings = changes(["model.tol"], settings, scores)
    assert not standings and "only once" in table["note"].item()
    _, (alone,) = changes(["model.tol"], settings[1:4:2], scores[[1, 0]])
    assert (alone.best, list(alone.behind)) == ("0.1429", ["0.4286"])


def test_a_key_without_pairs_says_so():
    table, _ = changes(["m.a", "m.b"], [{"m.a": n, "m.b": -n} for n in (1, 2)], np.eye(2))
    assert table["effect"].isna().all() and table["note"].str.contains("no two").all()


@pytest.mark.parametrize(
    ("key", "values", "side"),
    [
        ("model.C", [10, 1, 0.1], "largest"),
        ("model.C", [1, 10, 100], "smallest"),
        ("model.C", [1, 10, 0.1], None),
        ("model.n_neighbors", [1, 3, 5], None),
        ("model.max_depth", [8, 4, 2, None], None),
        ("model.l1_ratio", [1.0, 0.5, 0.1], None),
    ],
)
def test_edges_of_the_grid(key, values, side):
    found = edges([{key: value} for value in values], -np.arange(len(values)), 0)
    assert [edge.side for edge in found] == [side] * bool(side)


def test_a_threshold_is_chosen_on_the_other_folds_alone():
    random, splits = np.random.default_rng(6), folds(100, repeats=2)
    labels = (random.random(100) < 0.3) * 1
    chances = 0.1 + 0.1 * labels + 0.15 * random.random(100)
    data = binary(labels, [chances], splits)
    moved = with_tuned_threshold(data, data.predictions("0"), metric("balanced_accuracy"))
    assert data.scores(metric("balanced_accuracy"), moved).mean() > 0.75
    flipped = labels.copy()
    flipped[splits[0].test] ^= 1
    other = binary(flipped, [chances], splits)
    again = with_tuned_threshold(other, other.predictions("0"), metric("balanced_accuracy"))
    assert (again[0].values == moved[0].values).all()


def test_curves_agree_with_scikit_learn():
    random, splits = np.random.default_rng(7), folds(1000, repeats=2)
    labels = (random.random(1000) < 0.3) * 1
    chances = (0.3 * labels + 0.7 * random.random(1000)).round(2)
    fitted = describe_fit(binary(labels, [chances], splits), "0", True)
    rows, curves = splits[0].test, fitted.curves[1]
    area = metrics.roc_auc_score(labels[rows], chances[rows])
    assert np.trapezoid(curves.roc[0], GRID) == pytest.approx(area, abs=0.003)
    precision = metrics.average_precision_score(labels[rows], chances[rows])
    assert curves.precision[0, 1:].mean() == pytest.approx(precision, abs=0.005)
    assert curves.lift[0, [1, -1]] == pytest.approx([1 / labels[rows].mean(), 1])
    assert (fitted.confusion == metrics.confusion_matrix(labels, chances > 0.5)).all()


def test_ranks_over_data_sets_agree_with_scipy_and_statsmodels():
    values = np.random.default_rng(8).normal(size=(3, 9)) + [[0], [3], [1]]
    found = rank_over(pd.DataFrame(values, list("abc")))
    assert found.ranks["candidate"].tolist() == ["b", "c", "a"]
    assert found.friedman["p"] == pytest.approx(stats.friedmanchisquare(*values).pvalue)
    p = [stats.wilcoxon(values[a], values[b]).pvalue for a, b in [(1, 2), (1, 0), (2, 0)]]
    assert found.pairs["p_holm"].tolist() == pytest.approx(multipletests(p, method="holm")[1])


def test_a_perfect_winner_among_near_perfect_rivals_gets_a_score():
    labels = np.arange(100) % 2
    chances = np.tile(labels, (4, 1)) * 1.0
    chances[[0, 1, 2], [0, 1, 2]] = 1 - labels[:3]
    assert 0.96 < correct(binary(labels, chances, folds(100)), "accuracy", 4)[0].estimate < 1


@pytest.mark.parametrize("methods", [2, 3, 6, 15])
def test_the_fewest_data_sets_are_those_on_which_a_clean_sweep_shows(methods):
    fewest = fewest_data_sets(methods)
    scores = pd.DataFrame(np.outer(np.arange(methods), np.arange(1, fewest + 1)))
    assert len(rank_over(scores).different) == methods * (methods - 1) / 2
    assert rank_over(scores).cliques == []
    assert rank_over(scores.iloc[:, 1:]).cliques == [(0, methods - 1)]


def test_a_lead_that_luck_may_explain_is_no_difference():
    leads = np.linspace(0.01, 0.02, 12)
    scores = pd.DataFrame([leads + 1, leads, leads * 0], list("abc"))
    assert rank_over(scores).cliques == []
    found = rank_over(scores, pd.DataFrame([leads * 0, leads * 2, leads * 0], list("abc")))
    assert found.cliques == [(1, 2)] and found.pairs["p"].iloc[-1] == 1
