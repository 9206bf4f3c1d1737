import numpy as np
import pandas as pd
import pytest

import runner
from runner.errors import DataError
from runner.predicting.intervals import bounds, interval_rule, likely_classes
from runner.predicting.request import PastErrors
from runner.spec import Prediction


def skewed(random, rows):
    """Predictions, and targets whose errors grow with them and have a long upper tail."""
    predicted = random.uniform(1, 10, rows)
    return predicted, predicted * (1 + (random.exponential(size=rows) - 1) / 4)


def test_intervals_follow_the_size_and_the_skew_of_the_errors():
    before, truth = skewed(np.random.default_rng(0), 20_000)
    at = np.array([2.0, 5.0, 9.0, 15.0])
    low, high = bounds(interval_rule(PastErrors(Prediction(before), truth), 0.9, ()), at)
    exact = at * (-np.log([[0.95], [0.05]]) - 1) / 4
    np.testing.assert_allclose([low - at, high - at], exact, rtol=0.12)


@pytest.mark.parametrize(("rows", "level"), [(9, 0.9), (40, 0.8), (150, 0.9)])
def test_few_rows_still_give_the_level(rows, level):
    random, held = np.random.default_rng(rows), []
    for _ in range(60):
        (before, truth), (at, new) = skewed(random, rows), skewed(random, 200)
        low, high = bounds(interval_rule(PastErrors(Prediction(before), truth), level, ()), at)
        held.append((low <= new) & (new <= high))
    assert level - 0.015 < np.mean(held) < level + 0.015 + 1 / rows


def test_a_final_model_with_more_rows_gets_narrower_intervals():
    before, truth = skewed(np.random.default_rng(0), 1_000)

    def narrowed(predicted):
        pasts = (PastErrors(Prediction(predicted), truth, growth=g) for g in (1, 1 / 0.64))
        same, grown = (interval_rule(past, 0.9, ()).limit for past in pasts)
        return grown / same

    assert 0.91 < narrowed(before) < 1
    narrowest = interval_rule(PastErrors(Prediction(before), truth, growth=1e9), 0.9, ())
    low, high = bounds(narrowest, before)
    assert np.mean((low <= truth) & (truth <= high)) > 0.88
    assert narrowed(before[::-1]) == 1  # More rows don't help a model without skill.


@pytest.mark.parametrize("errors", [0.0, 1.0])
def test_a_constant_prediction(errors):
    truth = 5 + errors * np.linspace(-1, 1, 201)
    low, high = bounds(
        interval_rule(PastErrors(Prediction(np.full(201, 5.0)), truth), 0.9, ()), np.array([5.0])
    )
    assert [*low, *high] == pytest.approx([5 - 0.9 * errors, 5 + 0.9 * errors], abs=0.03)


@pytest.mark.parametrize("probabilities", [True, False])
def test_sets_hold_the_true_class_as_often_as_asked(probabilities):
    random = np.random.default_rng(0)
    chances = random.dirichlet(np.ones(5) / 2, 8_000)
    truth = (chances.cumsum(axis=1) < random.random((8_000, 1))).sum(axis=1)
    said = Prediction(
        chances.argmax(1), chances if probabilities else np.log(chances), probabilities
    )
    sets = likely_classes(
        interval_rule(
            PastErrors(said.take(slice(4_000)), truth[:4_000]), 0.9, range(said.scores.shape[1])
        ),
        said,
    )
    assert sets[np.arange(8_000), truth][4_000:].mean() == pytest.approx(0.9, abs=0.015)
    assert sets[np.arange(8_000), said.values].all()


def test_a_run_covers_unseen_rows(saved, table):
    run, new = saved(table("regression", 900), "model=ridge"), table("regression", 3_000, seed=1)
    found = runner.predict(run, new, interval=0.9)
    held = new.y.between(found.low, found.high).mean()
    assert 0.88 < held < 0.93 and f"They hold {held:.1%} of 3,000" in found.attrs["notes"][-1]
    assert found.prediction.between(found.low, found.high).all()
    width = (found.high - found.low)[found.prediction.sort_values().index]
    assert width.tail(300).mean() > 2 * width.head(300).mean()


def test_labels_come_likeliest_first_and_a_neglected_class_is_named(saved, table):
    frame = table(share=0.1)
    found = runner.predict(saved(frame, "model=logistic"), frame, interval=0.95)
    assert found["likely_labels"].str.split("|").str[0].equals(found["prediction"].astype(object))
    assert {"no", "no|yes"} <= set(found["likely_labels"])
    assert 'less often for "yes"' in found.attrs["notes"][-1]


@pytest.mark.parametrize(
    ("role", "said"), [("group", "from 24 groups"), ("time", "time order"), ("weight", "weight")]
)
def test_what_weakens_the_guarantee_is_said(saved, table, role, said):
    frame = table("regression").assign(key=np.arange(240) // 10 + 1)
    run = saved(frame, "model=ridge", f"dataset.{role}=key")
    assert said in runner.predict(run, frame, interval=0.9).attrs["notes"][-1]


def test_repeats_add_no_rows_to_too_few(saved):
    frame = pd.DataFrame({"a": np.sin(np.arange(30)), "y": np.cos(np.arange(30))})
    run = saved(frame, "model=ridge", "validation.repeats=4")
    with pytest.raises(DataError, match=r"needs 99 out-of-fold predictions, but the run has 30"):
        runner.predict(run, frame, interval=0.99)
