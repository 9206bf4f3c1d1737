import numpy as np
import pandas as pd
import pytest
from imblearn import combine, over_sampling, under_sampling
from sklearn.linear_model import LogisticRegression

from runner.errors import ConfigError

SAMPLERS = {
    "oversample": over_sampling.RandomOverSampler(random_state=0),
    "undersample": under_sampling.RandomUnderSampler(random_state=0),
    "smote": over_sampling.SMOTE(random_state=0),
    "adasyn": over_sampling.ADASYN(random_state=0),
    "borderline_smote": over_sampling.BorderlineSMOTE(random_state=0),
    "smote_tomek": combine.SMOTETomek(random_state=0),
    "smote_enn": combine.SMOTEENN(random_state=0),
    "tomek": under_sampling.TomekLinks(),
    "near_miss": under_sampling.NearMiss(),
}
SYNTHETIC = ["smote", "adasyn", "borderline_smote", "smote_tomek", "smote_enn"]


@pytest.fixture
def resampled(prepared):
    """The table and the labels that reach the model, and the sampler's step."""

    def resample(frame, *overrides, **keys):
        setup = prepared(frame, *overrides, holdout=0, **keys)
        *steps, (_, sampler) = setup.workspace.registry.pipeline(setup.candidates.grid[0])[
            :-2
        ].steps
        X, y = setup.dataset.frame, frame.y.to_numpy(object)
        for _, step in steps:
            X = step.fit_transform(X, y)
        return *sampler.fit_resample(X, y), sampler

    return resample


@pytest.mark.parametrize("name", SAMPLERS)
def test_numbers_are_resampled_as_imbalanced_learn_does(resampled, table, name):
    frame = table()
    X, y, step = resampled(frame, resampling=name, scaler="none")
    expected, labels = SAMPLERS[name].fit_resample(frame[["a", "b", "c"]].to_numpy(), frame.y)
    np.testing.assert_allclose(X.matrix(), expected)
    assert y.tolist() == labels.tolist()
    assert step.facts_["rows_before"] == {"no": 180, "yes": 60}
    assert step.facts_["rows_after"] == labels.value_counts().to_dict()


@pytest.mark.parametrize("name", SYNTHETIC)
def test_synthetic_rows_hold_one_level_of_each_category(resampled, table, name):
    X, y, _ = resampled(table(categories=True), resampling=name)
    made = X.to_frame()
    assert (y == "yes").sum() > 60
    for category in ("colour", "size"):
        indicators = made.filter(like=category)
        assert indicators.isin([0, 1]).all(axis=None) and (indicators.sum(axis=1) == 1).all()


def test_smote_of_categories_alone(resampled, table):
    X, y, _ = resampled(table(categories=True)[["colour", "size", "y"]], resampling="smote")
    assert (y == "yes").sum() == 180 and (X.matrix().sum(axis=1) == 2).all()


@pytest.mark.parametrize(
    ("overrides", "share", "signal"),
    [
        ("resampling=adasyn", 0.48, 1),
        ("resampling=borderline_smote", 0.25, 0),
        ("resampling=adasyn", 0.25, 0),
        ("resampling=smote resampling.sampling_strategy=0.2", 0.25, 1),
    ],
)
def test_nothing_to_add_is_noted(sweep, table, overrides, share, signal):
    frame = table(rows=100, share=share, signal=signal)
    if not signal:
        frame[["a", "b", "c"]] += 100 * (frame.y == "yes").to_numpy()[:, None]
    top = sweep(frame, *overrides.split(), model="logistic").results.iloc[0]
    assert top.status == "ok" and "no rows to add or drop" in top.note


def test_adasyn_grows_the_classes_that_it_can(resampled, table):
    frame = table(rows=200).assign(y=["p"] * 90 + ["q"] * 88 + ["r"] * 22)
    after = resampled(frame, resampling="adasyn")[2].facts_["rows_after"]
    assert after["q"] == 88 and after["r"] > 70


def test_too_few_neighbours_names_class_count_and_remedy(prepared, table):
    frame = table(rows=57).assign(y=["No"] * 50 + ["Yes"] * 7)
    message = r'6 rows of class "Yes" in each training fold, but fold \d has 5. .*k_neighbors=4'
    with pytest.raises(ConfigError, match=message):
        prepared(frame, resampling="smote", holdout=0)
    with pytest.raises(ConfigError, match="has 4 in an inner fold. Try resampling.k_neighbors=3"):
        prepared(
            frame, "resampling.k_neighbors=4", resampling="smote", threshold="tuned", holdout=0
        )


@pytest.mark.parametrize("name", ["oversample", "undersample", "tomek"])
def test_weights_follow_their_rows(resampled, table, name):
    frame = table()
    X, _, _ = resampled(
        frame.assign(w=np.exp(frame.a)), "dataset.weight=w", resampling=name, scaler="none"
    )
    assert len(X) != 240
    np.testing.assert_allclose(X.roles["weight"], np.exp(X.matrix()[:, 0]))


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        ("resampling=smote dataset.weight=w", "have no dataset.weight"),
        (
            "resampling=oversample model=gradient_boosting model.early_stopping=true",
            "would validate",
        ),
        ("resampling=smote model=stacking", "would validate"),
        ("resampling=class_weight model=knn", "model=knn takes no weights"),
        ("resampling=class_weight model=easy_ensemble", "takes no weights"),
        (
            "dataset.weight=w model=voting model.estimators=[tree,knn]",
            "knn, a part of model=voting",
        ),
    ],
)
def test_pairings_that_cannot_work_say_why(prepared, table, overrides, reason):
    with pytest.raises(ConfigError, match=reason):
        prepared(table().assign(w=np.arange(240) % 3 + 1), *overrides.split())


def test_boosting_has_no_validation_rows_above_ten_thousand(fitted, table):
    model = fitted(
        table(rows=8000), "model.max_iter=2", model="gradient_boosting", resampling="oversample"
    )
    assert not model[-1].do_early_stopping_


def test_class_weight_is_scikit_learns_balanced(fitted, table):
    frame = table()
    ours = fitted(frame, model="logistic", resampling="class_weight", scaler="none")[-1]
    theirs = LogisticRegression(class_weight="balanced").fit(frame[["a", "b", "c"]], frame.y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-6)


def test_noise_scores_at_chance_and_the_same_twice(sweep, table):
    frame = table(rows=500, share=0.2, signal=0, categories=True)
    first, second = (
        sweep(frame, "validation.folds=3", model="knn", resampling=list(SAMPLERS)).results
        for _ in range(2)
    )
    assert (first.status == "ok").all() and first.roc_auc.max() < 0.58
    assert first.roc_auc.tolist() == second.roc_auc.tolist()


def test_copies_never_reach_the_target_encoder(sweep, table):
    frame = table(rows=1500, share=0.1)
    frame["code"] = pd.Categorical(np.random.default_rng(0).integers(0, 500, 1500).astype(str))
    results = sweep(
        frame,
        "dataset.columns=[a,b,code]",
        model="logistic",
        encoder="target",
        resampling="none,oversample",
    ).results
    assert results.roc_auc.min() > 0.8 and np.ptp(results.roc_auc) < 0.01


def test_stacking_keeps_the_copies_of_a_row_together(fitted, table):
    keys = {"model": "stacking", "resampling": "oversample", "model__estimators": ("tree",)}
    model = fitted(table(rows=600, signal=0), **keys)[-1]
    # Across copies, the tree would seem nearly perfect and get a coefficient above 4.
    assert abs(model.final_estimator_.coef_[0, 0]) < 0.7


def test_a_saved_model_that_was_not_balanced_like_its_folds_is_named(sweep):
    """Each rare row's neighbours are all rare, until a fold takes some of them away."""
    random = np.random.default_rng(0)
    x = np.r_[random.normal(size=60), random.normal(50, 0.1, 6), random.normal(-50, 0.1, 6)]
    frame = pd.DataFrame({"x": x, "y": ["no"] * 60 + ["yes"] * 12})
    logs = {
        name: (
            sweep(frame, model="lda", resampling=name, refit=True).folder / "run.log"
        ).read_text()
        for name in ("adasyn", "smote")
    }
    assert "the saved model was not balanced, though 5 of 5 folds were" in logs["adasyn"]
    assert "balanced" not in logs["smote"]
