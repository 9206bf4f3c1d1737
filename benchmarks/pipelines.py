"""The workloads' candidates as plain scikit-learn pipelines, for the peers."""

from itertools import product

from imblearn.over_sampling import SMOTENC, RandomOverSampler
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn import ensemble, linear_model, neighbors, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline as PlainPipeline
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

SCORING = {"rmse": "neg_root_mean_squared_error", "roc_auc": "roc_auc"}
CLASSIFIERS = {
    "logistic": linear_model.LogisticRegression(max_iter=1000),
    "knn": neighbors.KNeighborsClassifier(),
    "tree": DecisionTreeClassifier(random_state=0),
    "random_forest": ensemble.RandomForestClassifier(random_state=0),
    "adaboost": ensemble.AdaBoostClassifier(random_state=0),
    "lda": LinearDiscriminantAnalysis(),
    "naive_bayes": GaussianNB(),
    "baseline": DummyClassifier(),
}
REGRESSORS = {
    "knn": neighbors.KNeighborsRegressor(),
    "prep": linear_model.Ridge(),
    "boost": ensemble.HistGradientBoostingRegressor(early_stopping=False, random_state=0),
}
OWNERS = {"model.C": "logistic", "model.n_estimators": "random_forest"}
NUMBER_STEPS = {
    "imputer": {"median": SimpleImputer(strategy="median"), "knn": KNNImputer()},
    "scaler": {
        "standard": preprocessing.StandardScaler(),
        "minmax": preprocessing.MinMaxScaler(),
        "robust": preprocessing.RobustScaler(),
    },
    "reducer": {"none": "passthrough", "pca": PCA(0.95, svd_solver="full")},
}


def candidates(workload) -> list[dict]:
    """Each one's settings. A parameter goes only with the model that has it."""
    distinct = {}
    for values in product(*workload.sweep.values()):
        settings = dict(zip(workload.sweep, values, strict=True))
        own = {
            k: v for k, v in settings.items() if k not in OWNERS or OWNERS[k] == settings["model"]
        }
        distinct[str(own)] = own
    return list(distinct.values())


def one_hot():
    return preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)


def base_pipeline(workload, X, memory=None):
    """Only the balance workload needs imbalanced-learn's pipeline, and codes ahead of SMOTENC."""
    numbers = list(X.select_dtypes("number"))
    categories = [name for name in X if name not in numbers]
    number_steps = [
        (group, next(iter(options.values()))) for group, options in NUMBER_STEPS.items()
    ]
    balance = "resampling" in workload.sweep
    encoder = preprocessing.OrdinalEncoder() if balance else one_hot()
    columns = ColumnTransformer(
        [
            ("numbers", PlainPipeline(number_steps), numbers),
            (
                "categories",
                make_pipeline(SimpleImputer(strategy="most_frequent"), encoder),
                categories,
            ),
        ]
    )
    model = ("model", REGRESSORS.get(workload.name, CLASSIFIERS["logistic"]))
    if not balance:
        return PlainPipeline([("columns", columns), model], memory=memory)
    count = len(numbers)
    expand = ColumnTransformer(
        [("numbers", "passthrough", slice(0, count)), ("categories", one_hot(), slice(count, None))]
    )
    steps = [
        ("columns", columns),
        ("smote", "passthrough"),
        ("expand", expand),
        ("sample", "passthrough"),
    ]
    return Pipeline([*steps, model], memory=memory)


def parameters(settings, X) -> dict:
    """A candidate as arguments for the base pipeline's `set_params`."""
    params = {}
    for key, value in settings.items():
        if key in NUMBER_STEPS:
            params[f"columns__numbers__{key}"] = NUMBER_STEPS[key][value]
        elif key == "model":
            params["model"] = CLASSIFIERS[value]
        elif key == "resampling":
            codes = list(range(X.select_dtypes("number").shape[1], X.shape[1]))
            samplers = {"oversample": RandomOverSampler, "undersample": RandomUnderSampler}
            params["smote"] = SMOTENC(codes, random_state=0) if value == "smote" else "passthrough"
            params["sample"] = (
                samplers[value](random_state=0) if value in samplers else "passthrough"
            )
        else:
            params[key.replace(".", "__")] = value
    return params
