"""A candidate's scores are those of its own plain pipeline under `cross_validate`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTENC, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn import ensemble, linear_model, neighbors, preprocessing, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import cross_validate
from threadpoolctl import threadpool_limits

from runner.runs.reopen import reopen
from tests.sweeps import by_candidate, mixed_table, sweep

SCORERS = {
    "regression": {"rmse": "neg_root_mean_squared_error", "r2": "r2"},
    "binary": {"roc_auc": "roc_auc", "f1": make_scorer(f1_score, pos_label="churn")},
    "multiclass": {"accuracy": "accuracy", "f1": "f1_macro"},
}
MODELS = {
    "knn": ["model.n_neighbors=1,2,7", "model.weights=uniform,distance"],
    "ridge": ["model.alpha=0.01,1,100"],
    "random_forest": ["model.n_estimators=1,4"],
    "gradient_boosting": ["model.max_iter=2,5"],
    "tree": [],
    "svm": [],
    "baseline": [],
}


def assert_scores_equal(run, frame, task, pipeline_of):
    with run.store() as store:
        folds = [(split.train, split.test) for split in store.splits("cv")]
        candidates = store.candidates()
    scores = run.scores
    assert set(run.results["status"]) == {"ok"}, run.results["note"].tolist()
    for candidate in candidates:
        with threadpool_limits(1):
            plain = cross_validate(
                pipeline_of(candidate),
                frame.drop(columns="y"),
                frame["y"],
                cv=folds,
                scoring=SCORERS[task],
                error_score="raise",
            )
        for name in SCORERS[task]:
            expected = plain[f"test_{name}"] * (-1 if name == "rmse" else 1)
            ours = scores.loc[scores["id"] == candidate.id, name]
            np.testing.assert_allclose(ours, expected, 1e-8, 1e-12, err_msg=str(candidate.settings))


def some(*options):
    return st.lists(st.sampled_from(options), min_size=1, max_size=2, unique=True)


@st.composite
def sweeps(draw):
    task = draw(st.sampled_from(list(SCORERS)))
    groups = {
        "imputer": some("mean", "median", "most_frequent", "constant", "knn"),
        "scaler": some("none", "standard", "minmax", "robust"),
        "reducer": some("none", "pca"),
        "encoder": some("onehot", "dummy", "ordinal"),
    }
    if task != "regression":
        groups["resampling"] = some("none", "oversample", "undersample", "smote")
    swept = draw(st.lists(st.sampled_from(list(groups)), min_size=2, max_size=2, unique=True))
    chosen = {group: draw(options)[: 1 + (group in swept)] for group, options in groups.items()}
    model = draw(st.sampled_from(list(MODELS)))
    overrides = [f"{group}={','.join(options)}" for group, options in chosen.items()]
    workers = draw(st.integers(1, 3))
    return task, [*overrides, f"model={model}", *MODELS[model], f"executor.workers={workers}"]


@settings(max_examples=20)
@given(sweeps(), st.integers(0, 99))
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::scipy.linalg.LinAlgWarning")
def test_random_sweeps_score_as_their_saved_pipelines_do(tmp_path_factory, drawn, seed):
    task, overrides = drawn
    frame = mixed_table(task, seed=seed)
    folder = tmp_path_factory.mktemp("run")
    run = sweep(folder, frame, overrides, "validation.folds=2", target="y", seed=seed, refit=False)
    assert_scores_equal(run, frame, task, reopen(run).workspace.registry.pipeline)


def written_by_hand(candidate, task):
    """The pipeline that the documentation promises, from scikit-learn's parts alone."""
    chosen = {"imputer": "median", "scaler": "standard", **candidate.settings}
    numbers = make_pipeline(
        {"median": SimpleImputer(strategy="median"), "knn": KNNImputer()}[chosen["imputer"]],
        {"standard": preprocessing.StandardScaler(), "robust": preprocessing.RobustScaler()}[
            chosen["scaler"]
        ],
        *[PCA(0.95, svd_solver="full")] * (chosen.get("reducer") == "pca"),
    )
    categories = make_pipeline(
        SimpleImputer(strategy="most_frequent", missing_values=None),
        preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
    )
    sampler = {
        "oversample": [RandomOverSampler(random_state=0)],
        "undersample": [RandomUnderSampler(random_state=0)],
    }.get(chosen.get("resampling"), [])
    one_hot = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    params = {k.removeprefix("model."): v for k, v in chosen.items() if k.startswith("model.")}
    kind = "Regressor" if task == "regression" else "Classifier"
    model = {
        "ridge": linear_model.Ridge(),
        "lasso": linear_model.Lasso(),
        "logistic": linear_model.LogisticRegression(max_iter=1000),
        "svm": svm.SVC(),
        "knn": getattr(neighbors, f"KNeighbors{kind}")(),
        "tree": getattr(tree, f"DecisionTree{kind}")(random_state=0),
        "random_forest": getattr(ensemble, f"RandomForest{kind}")(random_state=0),
        "gradient_boosting": getattr(ensemble, f"HistGradientBoosting{kind}")(),
    }[chosen["model"]]
    return make_pipeline(
        make_column_transformer(
            (numbers, ["size", "share", "count"]), (categories, ["colour", "shop"])
        ),
        *[SMOTENC([3, 4], random_state=0)] * (chosen.get("resampling") == "smote"),
        make_column_transformer(("passthrough", slice(0, -2)), (one_hot, [-2, -1])),
        *sampler,
        model.set_params(**params),
    )


@pytest.mark.parametrize(
    ("task", "overrides"),
    [
        ("regression", "model=ridge,lasso model.alpha=0.1,1 imputer=median,knn reducer=none,pca"),
        (
            "regression",
            "model=knn,gradient_boosting model.n_neighbors=2,9 model.max_iter=3,9 "
            "model.min_samples_leaf=20 scaler=standard,robust",
        ),
        (
            "binary",
            "model=logistic,random_forest,svm model.n_estimators=3,7 "
            "resampling=none,oversample,undersample,smote dataset.class_order=sorted",
        ),
        ("multiclass", "model=knn,tree model.n_neighbors=1,6 resampling=none,smote"),
    ],
)
def test_sweeps_score_as_pipelines_written_by_hand(tmp_path, task, overrides):
    frame = mixed_table(task)
    run = sweep(tmp_path, frame, overrides.split(), "validation.folds=3", target="y", refit=False)
    plain = frame.assign(colour=frame["colour"].astype(object).where(frame["colour"].notna(), None))
    assert_scores_equal(run, plain, task, lambda candidate: written_by_hand(candidate, task))


def test_scores_do_not_depend_on_company_order_or_workers(tmp_path):
    frame = mixed_table("binary")
    big = "model=knn,random_forest model.n_neighbors=9,3,5 model.n_estimators=6,3"
    big += " resampling=smote,none"
    small = "resampling=smote model=random_forest,knn model.n_neighbors=3 model.n_estimators=3"
    whole = by_candidate(
        sweep(tmp_path / "a", frame, big.split(), "executor.workers=7", target="y")
    )
    part = by_candidate(
        sweep(tmp_path / "b", frame, small.split(), "executor.workers=1", target="y")
    )
    assert len(part) == 10
    assert whole[whole["id"].isin(part["id"])].reset_index(drop=True).equals(part)
