"""The script that a competent user writes for a drawn sweep. It imports only what it uses.

python peer_unchosen.py SEED plain|memory SCORES.json
"""

import json
import sys
import tempfile
from pathlib import Path
from pkgutil import resolve_name

from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from unchosen_draws import Draw, draw

SCORING = {"rmse": "neg_root_mean_squared_error", "roc_auc": "roc_auc", "accuracy": "accuracy"}
_LINEAR, _ENSEMBLE = "sklearn.linear_model:", "sklearn.ensemble:"
_LIGHTGBM = {"subsample_freq": 1, "verbosity": -1, "deterministic": True, "force_col_wise": True}
_CATBOOST = {
    **{"n_estimators": 300, "learning_rate": 0.1, "max_depth": 6, "max_bin": 64},
    **{"leaf_estimation_iterations": 1, "thread_count": 1, "random_state": 0},
    **{"verbose": False, "allow_writing_files": False},
}
_DESCENT = {"learning_rate": "adaptive", "eta0": 0.001}
TWINS = {
    # A `*` stands for Classifier or Regressor. The parameters are the catalogue's defaults.
    "adaboost": (_ENSEMBLE + "AdaBoost*", {}),
    "adaline": (_LINEAR + "SGD*", {"loss": "squared_error", "penalty": None, **_DESCENT}),
    "bagging": (_ENSEMBLE + "Bagging*", {"n_estimators": 25}),
    "balanced_bagging": ("imblearn.ensemble:BalancedBagging*", {"n_estimators": 25}),
    "balanced_random_forest": ("imblearn.ensemble:BalancedRandomForest*", {}),
    "baseline": ("sklearn.dummy:Dummy*", {}),
    "catboost": ("catboost:CatBoost*", _CATBOOST),
    "easy_ensemble": ("imblearn.ensemble:EasyEnsemble*", {}),
    "elastic_net": (_LINEAR + "ElasticNet", {"max_iter": 5000}),
    "extra_trees": (_ENSEMBLE + "ExtraTrees*", {}),
    "gradient_boosting": (_ENSEMBLE + "HistGradientBoosting*", {"early_stopping": False}),
    "huber": (_LINEAR + "HuberRegressor", {"max_iter": 1000}),
    "knn": ("sklearn.neighbors:KNeighbors*", {}),
    "lasso": (_LINEAR + "Lasso", {"max_iter": 5000}),
    "lda": ("sklearn.discriminant_analysis:LinearDiscriminantAnalysis", {}),
    "lightgbm": ("lightgbm:LGBM*", {"n_jobs": 1, **_LIGHTGBM}),
    "linear": (_LINEAR + "LinearRegression", {}),
    "linear_svm": ("sklearn.svm:LinearSVC", {"max_iter": 5000}),
    "logistic": (_LINEAR + "LogisticRegression", {"max_iter": 1000}),
    "mlp": ("sklearn.neural_network:MLP*", {"max_iter": 500}),
    "naive_bayes": ("sklearn.naive_bayes:GaussianNB", {}),
    "perceptron": (_LINEAR + "Perceptron", {}),
    "qda": ("sklearn.discriminant_analysis:QuadraticDiscriminantAnalysis", {"solver": "eigen"}),
    "quantile": (_LINEAR + "QuantileRegressor", {"solver": "highs-ipm"}),
    "random_forest": (_ENSEMBLE + "RandomForest*", {}),
    "ridge": (_LINEAR + "RidgeClassifier", {}),
    "sgd": (_LINEAR + "SGD*", {**_DESCENT, "loss": "log_loss", "eta0": 0.01}),
    "stacking": (_ENSEMBLE + "Stacking*", {}),
    "svm": ("sklearn.svm:SVC", {}),
    "tree": ("sklearn.tree:DecisionTree*", {}),
    "voting": (_ENSEMBLE + "Voting*", {"voting": "soft"}),
    "xgboost": ("xgboost:XGB*", {"n_jobs": 1, "verbosity": 0}),
}
_SQUARED = {"loss": "squared_epsilon_insensitive", "epsilon": 0.1, "max_iter": 5000}
FOR_A_QUANTITY = {
    "linear_svm": ("sklearn.svm:LinearSVR", _SQUARED),
    "ridge": (_LINEAR + "Ridge", {}),
    "sgd": (_LINEAR + "SGD*", _DESCENT),
    "svm": ("sklearn.svm:SVR", {}),
    "voting": (_ENSEMBLE + "Voting*", {}),
}
ON_STANDARD_TARGET = {"huber", "linear_svm", "mlp", "sgd"}
ONLY_DENSE = {"gradient_boosting", "lda", "naive_bayes", "qda", "voting"}
_PREPROCESSING = "sklearn.preprocessing:"
_UNSEEN = {"handle_unknown": "use_encoded_value", "unknown_value": -1}
STEPS = {
    "median": ("sklearn.impute:SimpleImputer", {"strategy": "median"}),
    "mean": ("sklearn.impute:SimpleImputer", {}),
    "knn": ("sklearn.impute:KNNImputer", {}),
    "quantile": (_PREPROCESSING + "QuantileTransformer", {"n_quantiles": 100}),
    "yeo_johnson": (_PREPROCESSING + "PowerTransformer", {}),
    "standard": (_PREPROCESSING + "StandardScaler", {}),
    "minmax": (_PREPROCESSING + "MinMaxScaler", {}),
    "robust": (_PREPROCESSING + "RobustScaler", {}),
    "pca": ("sklearn.decomposition:PCA", {"svd_solver": "full"}),
    "onehot": (_PREPROCESSING + "OneHotEncoder", {"handle_unknown": "ignore"}),
    "ordinal": (_PREPROCESSING + "OrdinalEncoder", _UNSEEN),
    "target": (_PREPROCESSING + "TargetEncoder", {}),
    "oversample": ("imblearn.over_sampling:RandomOverSampler", {}),
    "undersample": ("imblearn.under_sampling:RandomUnderSampler", {}),
    "f_test": ("sklearn.feature_selection:SelectKBest", {}),
}


def _built(drawn: Draw, table, use, **params):
    if use == "none":
        return "passthrough"
    target, defaults = table[use]
    maker = resolve_name(target.replace("*", "Classifier" if drawn.classes else "Regressor"))
    made = maker(**defaults | params)
    return (
        made.set_params(random_state=0) if "random_state" in made.get_params(deep=False) else made
    )


def _inner_folds(drawn: Draw, count):
    return (StratifiedKFold if drawn.classes else KFold)(count, shuffle=True, random_state=0)


def model(drawn: Draw, use, **params):
    linear = "logistic" if drawn.classes else "ridge"
    if use in ("voting", "stacking"):
        parts = [linear, "random_forest", "gradient_boosting"][: 3 if use == "voting" else 2]
        params["estimators"] = [(name, model(drawn, name)) for name in parts]
    if use == "stacking":
        last = model(drawn, linear) if drawn.classes else model(drawn, "linear", positive=True)
        params |= {"final_estimator": last, "cv": _inner_folds(drawn, params["cv"])}
    if use == "lda" and params["shrinkage"] is not None:
        params["solver"] = "lsqr"
    made = _built(drawn, TWINS if drawn.classes else TWINS | FOR_A_QUANTITY, use, **params)
    if use in ON_STANDARD_TARGET and not drawn.classes:
        return TransformedTargetRegressor(made, transformer=StandardScaler())
    return made


def steps(drawn: Draw, candidate, dense: bool = False) -> dict:
    """The pipeline's steps by name. The columns are sparse as `ColumnTransformer` sees fit."""

    def step(group, usual="none", **more):
        option = candidate.get(group, {"use": usual})
        return _built(drawn, STEPS, **option, **more.get(option["use"], {}))

    on_numbers = {"imputer": "median" if drawn.missing else "none", "transform": "none"}
    on_numbers |= {"scaler": "standard", "reducer": "none"}
    numbers = Pipeline([(group, step(group, usual)) for group, usual in on_numbers.items()])
    encoder = step("encoder", "onehot")
    if hasattr(encoder, "cv"):
        encoder.set_params(cv=_inner_folds(drawn, 5), random_state=type(encoder)().random_state)
    columns = ColumnTransformer(
        [
            ("numbers", numbers, [f"x{at}" for at in range(drawn.numbers)]),
            ("categories", encoder, [f"c{at}" for at in range(len(drawn.levels))]),
        ],
        sparse_threshold=0 if dense or candidate["model"]["use"] in ONLY_DENSE else 0.3,
    )
    found = {"columns": columns}
    if "resampling" in candidate:
        found["resampling"] = step("resampling")
    if "selector" in candidate:
        test = "sklearn.feature_selection:" + ("f_classif" if drawn.classes else "f_regression")
        found["selector"] = step("selector", f_test={"score_func": resolve_name(test)})
    return found | {"model": model(drawn, **candidate["model"])}


def pipeline(named_steps, memory=None):
    kind = resolve_name("imblearn.pipeline:Pipeline") if "resampling" in named_steps else Pipeline
    return kind(list(named_steps.items()), memory=memory)


def scores(
    drawn: Draw, candidates, X, y, folds, memory: bool, jobs: int, dense: bool = False
) -> list[float]:
    all_steps = [steps(drawn, candidate, dense) for candidate in candidates]
    if drawn.classes:
        y = y.astype("category").cat.codes.astype(int)  # XGBoost takes no labels
    with tempfile.TemporaryDirectory() as cache:
        search = GridSearchCV(
            pipeline(all_steps[0], cache if memory else None),
            [{name: [step] for name, step in one.items()} for one in all_steps],
            scoring=SCORING[drawn.metric],
            cv=folds,
            n_jobs=jobs,
            refit=False,
            error_score="raise",
        )
        return abs(search.fit(X, y).cv_results_["mean_test_score"]).tolist()


def main(seed, memory, scores_file):
    drawn = draw(int(seed))
    found = scores(drawn, drawn.candidates(), *drawn.workload().read(), memory == "memory", 2)
    Path(scores_file).write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
