"""Each option as the pipeline that a user would write for it by hand, from what the docs promise.

This is the common test's independent oracle, so it imports nothing of `runner` and reads nothing
in conf/. Where scikit-learn has no class for a step, the step is a few lines of pandas. A comment
that begins "Not in the docs" marks a detail that had to be taken from the source.

The pipelines get classes as numbers: the positive one of two is 1, and several are numbered as
they first appear.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from imblearn import FunctionSampler, over_sampling, under_sampling
from imblearn import ensemble as balanced
from imblearn.pipeline import make_pipeline
from scipy.special import expit, logit
from sklearn import cluster, decomposition, ensemble, linear_model, preprocessing, svm
from sklearn import feature_selection as selection
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_selector
from sklearn.compose import make_column_transformer as by_columns
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import IterativeImputer, KNNImputer, MissingIndicator, SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import FixedThresholdClassifier, StratifiedKFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PowerTransformer,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

NO_EQUIVALENT = {
    "features=formula": ("scikit-learn has no formulas", "preprocessing/test_features.py"),
    "selector=vif": ("scikit-learn has no GVIF", "preprocessing/test_selectors.py"),
    "model=rusboost": ("imbalanced-learn's gives up early", "models/test_defaults.py"),
    "model=gam": ("scikit-learn can't choose smoothness by REML", "models/test_models.py"),
    "model=mixed": ("scikit-learn has no random effects", "models/test_models.py"),
    "model=mlp_ensemble": ("scikit-learn has no dropout", "models/test_mlp_ensemble.py"),
    "model=gaussian_process": ("the kernel is our own", "models/test_gaussian_process.py"),
    "model=cnn": ("the network is our own design", "networks/test_networks.py"),
    "model=rnn": ("the network and its windows are our own", "networks/test_networks.py"),
    "model=lstm": ("the network and its windows are our own", "networks/test_networks.py"),
    "model=pam": ("scikit-learn has no medoids", "clustering/test_methods.py"),
    "model=clara": ("scikit-learn has no medoids", "clustering/test_methods.py"),
    "model=divisive": ("scikit-learn has no DIANA", "clustering/test_methods.py"),
    "model=fuzzy_cmeans": ("scikit-learn has no fuzzy c-means", "clustering/test_methods.py"),
}
"""Why an option has no pipeline here, and the file under tests/steps/ that checks it instead."""

SEED = {"random_state": 0}
NUMBERS = ["size", "share", "age", "count"]
CATEGORIES = ["colour", "shop"]
USUAL = (*NUMBERS, *CATEGORIES)


@dataclass(frozen=True)
class ByHand:
    option: str
    pipeline: object
    settings: str = ""
    """Further overrides, parted by spaces: to save time, or to give the option something to do."""
    columns: tuple[str, ...] = USUAL
    tolerance: float = 1e-8
    is_default: bool = False
    """Whether it is what a run does anyway. Any other option has to change the predictions."""


def by_hand(task: str) -> Iterator[ByHand]:
    """The pipelines of every group for a task, among them some that the task can't use."""
    if task == "clustering":
        yield from clusterers()
        return
    regression = task == "regression"
    model = default_model(task)
    for group in (filters, features, imputers, outliers, transforms, scalers, reducers):
        yield from group(model)
    yield from encoders(model, regression)
    yield from selectors(model, regression)
    if regression:
        yield from regressors()
        yield from target_transforms(model)
    else:
        yield from classifiers()
        yield from samplers(model)
        yield from decisions(model)


def awkward(frame):
    """The example table, with columns and rows that give every filter something to drop."""
    random = np.random.default_rng(1)
    row = np.arange(len(frame))
    frame = frame.assign(
        # A rounded share can lie exactly on a tree's cut, where the last bit decides its side.
        share=frame["share"] + random.uniform(0, 0.005, len(frame)),
        constant=np.full(len(frame), 7.5),
        lopsided=np.where(row % 37 == 5, "rare", "usual"),
        twin=frame["share"] + random.normal(0, 0.05, len(frame)),
        patchy=np.where(row % 3 == 0, random.normal(size=len(frame)), np.nan),
        remark=frame["remark"].str.replace("b>", "strong>"),
    )
    frame.loc[:5, ["size", "age", "colour"]] = None
    frame.loc[:2, "shop"] = None
    return frame


# The parts that most pipelines share


def default_model(task):
    return Ridge() if task == "regression" else LogisticRegression(max_iter=1000)


def median():
    return SimpleImputer(strategy="median")


def mode():
    return SimpleImputer(strategy="most_frequent")


def one_hot(**params):
    return OneHotEncoder(handle_unknown="infrequent_if_exist", sparse_output=False, **params)


def columns(numbers=None, categories=None, more=()):
    """By default: numbers get the median and are standardised; categories, the mode and one-hot."""
    numbers = numbers or [median(), StandardScaler()]
    categories = categories or [mode(), one_hot()]
    return by_columns(
        (make_pipeline(*numbers), make_column_selector(dtype_include="number")),
        (make_pipeline(*categories), make_column_selector("^(?!remark)", dtype_exclude="number")),
        *more,
        sparse_threshold=0,
    )


def filled_with_constants():
    return columns(
        [SimpleImputer(strategy="constant", fill_value=0), StandardScaler()],
        [SimpleImputer(strategy="constant", fill_value="missing"), one_hot()],
    )


def usual(*steps):
    return make_pipeline(columns(), *steps)


def on_numbers(model, *steps):
    return make_pipeline(columns(numbers=steps), model)


class Learnt(TransformerMixin, BaseEstimator):
    """`learn(X, y)` looks at the training rows, and returns the function that changes any rows."""

    def __init__(self, learn):
        self.learn = learn

    def fit(self, X, y=None):
        self.change_ = self.learn(X, y)
        return self

    def transform(self, X):
        return self.change_(X)


def keep_rows(accept):
    def sample(X, y):
        kept = np.asarray(accept(X))
        return X[kept], y[kept]

    return FunctionSampler(func=sample, validate=False)


class Bands(StratifiedKFold):
    """Folds stratified by quantile bands of a numeric target."""

    def split(self, X, y, groups=None):
        # Not in the docs: a band has at least two rows for each fold.
        bands = min(10, len(y) // (2 * self.n_splits))
        return super().split(X, np.argsort(np.argsort(y)) * bands // len(y))


def inner_folds(count=5, regression=False):
    return (Bands if regression else StratifiedKFold)(count, shuffle=True, **SEED)


# Preprocessing


def filters(model):
    def dropping(unwanted):
        return Learnt(lambda X, y: partial(pd.DataFrame.drop, columns=unwanted(X)))

    def constant(X):
        return X.columns[X.nunique() < 2]

    def near_zero(X):
        def flagged(column):
            counts = [*column.value_counts(), 0]
            return counts[0] > 19 * counts[1] and column.nunique() <= 0.1 * len(column)

        return [name for name in X if flagged(X[name])]

    def one_of_closest_pair(X):
        size = X.select_dtypes("number").corr().abs()
        pairs = size.where(size < 1).stack()
        assert (pairs > 0.9).sum() == 2, "this is written for one pair"
        return size[list(pairs.idxmax())].mean().idxmax()

    for name, unwanted, extra in [
        ("nzv", near_zero, ("constant", "lopsided")),
        ("correlation", one_of_closest_pair, ("twin",)),
    ]:
        pipeline = make_pipeline(dropping(unwanted), columns(), model)
        yield ByHand(f"filter={name}", pipeline, columns=(*USUAL, *extra))
    # A constant changes no prediction, but it does change which columns a tree draws.
    tree = DecisionTreeClassifier if hasattr(model, "predict_proba") else DecisionTreeRegressor
    pipeline = make_pipeline(dropping(constant), columns(), tree(max_features=2, random_state=0))
    extra = ("constant", "lopsided")
    yield ByHand(
        "filter=zero_variance", pipeline, "model=tree model.max_features=2", (*USUAL, *extra)
    )
    mostly_missing = make_pipeline(
        dropping(lambda X: X.columns[X.isna().mean() > 0.5]),
        keep_rows(lambda X: X.isna().mean(axis=1) <= 0.5),
        columns(),
        model,
    )
    yield ByHand("filter=missing", mostly_missing, columns=(*USUAL, "patchy"))


def quintiles(X, y):
    edges = {name: np.unique(X[name].quantile([0.2, 0.4, 0.6, 0.8])) for name in NUMBERS}

    def cut(column):
        bins = pd.cut(column, [-np.inf, *edges[column.name], np.inf], right=False, labels=False)
        return bins.astype(object)

    return lambda new: new.assign(**{name: cut(new[name]) for name in NUMBERS})


def means_by_colour(X, y):
    grouped = X.fillna({"colour": "none"}).groupby("colour")
    means, counts = grouped[NUMBERS].mean(), grouped.size()

    def add(new):
        key = new["colour"].fillna("none")
        made = {f"{name}_mean": key.map(means[name]).fillna(X[name].mean()) for name in NUMBERS}
        return new.assign(**made, rows=key.map(counts).fillna(0))

    return add


def ranks_from_one(X, y):
    def ranks(name, new):
        known = pd.Index(sorted(X[name].dropna().unique()))
        return np.where(new[name].isna(), np.nan, known.get_indexer(new[name]) + 1)

    return lambda new: new.assign(**{name: ranks(name, new) for name in CATEGORIES})


def date_parts(X):
    day = X["day"].dt
    days = (X["day"] - pd.Timestamp("1970-01-01")).dt.days
    parts = {"year": day.year, "month": day.month, "of_month": day.day, "weekday": day.day_of_week}
    return X.assign(day=days, **parts)


def joined(X):
    # Not in the docs: beside a value, a missing one counts as empty text.
    both = X["colour"].str.cat(X["shop"], " ", na_rep="").mask(X[CATEGORIES].isna().all(axis=1))
    return X.assign(both=both.where(X["share"] > 0.2, X["colour"]))


def products(X, with_squares):
    pairs = [(a, b) for a in NUMBERS for b in NUMBERS if a < b or (with_squares and a == b)]
    return X.assign(**{f"{a}*{b}": X[a] * X[b] for a, b in pairs})


def features(model):
    def first(name, step, settings="", **more):
        step = step if isinstance(step, Learnt) else FunctionTransformer(step)
        return ByHand(f"features={name}", make_pipeline(step, columns(), model), settings, **more)

    def with_text(name, tidy, vectorizer, settings="", **more):
        text = make_pipeline(FunctionTransformer(lambda text: tidy(text.fillna(""))), vectorizer)
        pipeline = make_pipeline(columns(more=[(text, "remark")]), model)
        settings += " dataset.types=[{column:remark,type:text}]"
        return ByHand(f"features={name}", pipeline, settings, (*USUAL, "remark"), **more)

    yield first("bin", Learnt(quintiles))
    yield first("integer", Learnt(ranks_from_one))
    yield first(
        "aggregate", Learnt(means_by_colour), "features.by=colour features.stats=[mean,count]"
    )
    yield first("dates", date_parts, columns=(*USUAL, "day"), is_default=True)
    yield first(
        "derive",
        lambda X: X.assign(ratio=X["size"] / X["count"].replace(0, np.nan)),
        "features.expressions.ratio=size/count",
    )
    yield first(
        "extract",
        lambda X: X.assign(letter=X["shop"].str.extract(r" (\w)")[0]),
        r"features.column=shop features.pattern=\s(\w)",
    )
    yield first("join", joined, "features.where=share>0.2")
    yield first(
        "map",
        lambda X: X.replace({"colour": {"green": "cold", "blue": "cold"}}),
        "features.columns=[colour] features.groups={cold:[green,blue]}",
    )
    yield first(
        "split",
        lambda X: X.assign(shop=X["shop"].str.split().str[-1]),
        "features.columns=[shop] features.part=-1",
    )
    # PolynomialFeatures refuses missing values, and these steps come before the imputer.
    yield first("polynomial", partial(products, with_squares=True))
    yield first("interactions", partial(products, with_squares=False))
    splines = preprocessing.SplineTransformer(
        n_knots=5, degree=3, extrapolation="linear", include_bias=False, handle_missing="zeros"
    )
    yield ByHand("features=splines", on_numbers(model, splines, StandardScaler()))
    lumping = make_pipeline(columns(categories=[mode(), one_hot(min_frequency=0.05)]), model)
    yield ByHand("features=lump", lumping, "features.min_frequency=0.05")
    yield with_text("tfidf", lambda text: text, TfidfVectorizer(max_features=1000), is_default=True)
    yield with_text(
        "clean",
        lambda text: text.str.replace("<[^>]*>", " ", regex=True),
        TfidfVectorizer(stop_words="english"),
        "features.stop_words=english",
    )


def imputers(model):
    # With every column on offer at each split, a random forest is bagged trees.
    trees = ensemble.RandomForestRegressor(3, min_samples_leaf=5, **SEED)
    # Not in the docs: one round of trees, which starts from the medians.
    bagged = IterativeImputer(trees, max_iter=1, initial_strategy="median", skip_complete=True)
    iterative = IterativeImputer(initial_strategy="median", n_nearest_features=20, **SEED)
    yield ByHand("imputer=median", usual(model), is_default=True)
    for name, imputer, settings in [
        ("mean", SimpleImputer(), ""),
        ("most_frequent", mode(), ""),
        ("knn", KNNImputer(n_neighbors=5), ""),
        ("iterative", iterative, ""),
        ("bagged_trees", bagged, "imputer.n_estimators=3"),
    ]:
        yield ByHand(f"imputer={name}", on_numbers(model, imputer, StandardScaler()), settings)
    yield ByHand("imputer=constant", make_pipeline(filled_with_constants(), model))
    indicated = columns(
        [SimpleImputer(strategy="median", add_indicator=True), StandardScaler()],
        more=[(MissingIndicator(), CATEGORIES)],
    )
    yield ByHand("imputer=median", make_pipeline(indicated, model), "imputer.add_indicator=true")


def outliers(model):
    def three_deviations(X):
        return X.mean(axis=0) - 3 * X.std(axis=0), X.mean(axis=0) + 3 * X.std(axis=0)

    def fences(X):
        low, high = np.percentile(X, [25, 75], axis=0)
        return low - 1.5 * (high - low), high + 1.5 * (high - low)

    def forest_accepts(X):
        return (
            ensemble.IsolationForest(n_estimators=5, contamination=0.02, **SEED).fit_predict(X) == 1
        )

    def range_of_accepted(X):
        return X[forest_accepts(X)].min(axis=0), X[forest_accepts(X)].max(axis=0)

    def within(bounds):
        return lambda X: (np.clip(X, *bounds(X)) == X).all(axis=1)

    def clipping(bounds):
        clip = Learnt(lambda X, y: lambda new: np.clip(new, *bounds(X)))
        return on_numbers(model, median(), clip, StandardScaler())

    def dropping(accept):
        filled = by_columns(
            (median(), NUMBERS), (mode(), CATEGORIES), verbose_feature_names_out=False
        )
        rows = keep_rows(lambda X: accept(X[NUMBERS].to_numpy()))
        return make_pipeline(filled.set_output(transform="pandas"), rows, columns(), model)

    for name, bounds, settings in [
        ("zscore", three_deviations, ""),
        ("iqr", fences, ""),
        ("percentile", lambda X: np.percentile(X, [1, 99], axis=0), ""),
        ("clip", lambda X: (-1, 60000), "outliers.lower=-1 outliers.upper=60000"),
    ]:
        yield ByHand(f"outliers={name}", clipping(bounds), settings)
        yield ByHand(
            f"outliers={name}", dropping(within(bounds)), f"{settings} outliers.action=drop"
        )
    few = "outliers.n_estimators=5"
    yield ByHand("outliers=isolation_forest", dropping(forest_accepts), few)
    yield ByHand(
        "outliers=isolation_forest", clipping(range_of_accepted), f"{few} outliers.action=clip"
    )


def shifted(in_domain, start):
    """A column that leaves the domain is moved to begin at `start`. A new value that is still
    outside counts as the least training value."""

    def learn(X, y):
        least = X.min(axis=0)
        shift = np.where(in_domain(least), 0, start - least)
        return lambda new: np.where(in_domain(new + shift), new + shift, least + shift)

    return Learnt(learn)


def transforms(model):
    def case(name, *steps, **more):
        pipeline = on_numbers(model, median(), *steps, StandardScaler())
        return ByHand(f"transform={name}", pipeline, **more)

    positive = shifted(lambda x: x > 0, start=1)
    yield case("log", positive, FunctionTransformer(np.log))
    yield case("log1p", shifted(lambda x: x > -1, start=0), FunctionTransformer(np.log1p))
    yield case("sqrt", shifted(lambda x: x >= 0, start=0), FunctionTransformer(np.sqrt))
    yield case("power", FunctionTransformer(np.square))
    yield case("tanh", StandardScaler(), FunctionTransformer(np.tanh))
    yield case("sigmoid", StandardScaler(), FunctionTransformer(expit))
    yield case("quantile", preprocessing.QuantileTransformer(n_quantiles=100, **SEED))
    yield case("yeo_johnson", PowerTransformer())
    # The option searches for the power in other units, and that search stops at about 1e-8.
    yield case("box_cox", positive, PowerTransformer("box-cox"), tolerance=1e-6)


def scalers(model):
    yield ByHand("scaler=standard", usual(model), is_default=True)
    for name, scaler in {
        "minmax": MinMaxScaler(),
        "symmetric": MinMaxScaler((-1, 1)),
        "maxabs": preprocessing.MaxAbsScaler(),
        "robust": preprocessing.RobustScaler(),
    }.items():
        yield ByHand(f"scaler={name}", on_numbers(model, median(), scaler))


def reducers(model):
    for name, reducer in {
        "pca": decomposition.PCA(0.95),
        "svd": decomposition.TruncatedSVD(2, **SEED),
        "ica": decomposition.FastICA(2, max_iter=500, **SEED),
        "kernel_pca": decomposition.KernelPCA(5, kernel="rbf", **SEED),
        "lda": LinearDiscriminantAnalysis(),
    }.items():
        pipeline = on_numbers(model, median(), StandardScaler(), reducer)
        yield ByHand(f"reducer={name}", pipeline, columns=(*USUAL, "twin"))


def shares(X, y):
    found = [pd.Series(column).value_counts(normalize=True) for column in X.T]
    return lambda new: np.column_stack(
        [share.reindex(column, fill_value=0) for share, column in zip(found, new.T, strict=True)]
    )


def lump_shops(X, y):
    """Shops with fewer than five rows become one level, which unseen ones join."""
    counts = pd.Series(X[:, 1]).value_counts()
    common = counts.index[counts >= 5]
    return lambda new: np.c_[new[:, 0], np.where(np.isin(new[:, 1], common), new[:, 1], "other")]


def encoders(model, regression):
    def encoding(steps, model=model):
        return make_pipeline(columns(categories=[mode(), *steps]), model)

    rare = "encoder.min_frequency=5"
    yield ByHand("encoder=onehot", usual(model), is_default=True)
    yield ByHand("encoder=onehot", encoding([one_hot(min_frequency=5)]), rare)
    yield ByHand("encoder=dummy", encoding([one_hot(drop="first")]))
    yield ByHand("encoder=dummy", encoding([one_hot(drop="first", min_frequency=5)]), rare)
    for name, encoder in {
        "ordinal": OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        "frequency": Learnt(shares),
        "target": preprocessing.TargetEncoder(cv=inner_folds(5, regression)),
    }.items():
        for steps, settings in [([encoder], ""), ([Learnt(lump_shops), encoder], rare)]:
            pipeline = encoding(steps)
            if name == "target" and regression:
                pipeline = TransformedTargetRegressor(pipeline, transformer=StandardScaler())
            yield ByHand(f"encoder={name}", pipeline, settings)
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    kind = "Regressor" if regression else "Classifier"
    boosting = getattr(ensemble, f"HistGradientBoosting{kind}")(
        max_iter=10, min_samples_leaf=5, categorical_features=[4, 5], **SEED
    )
    settings = "model=gradient_boosting model.max_iter=10 model.min_samples_leaf=5"
    yield ByHand("encoder=native", encoding([codes], boosting), settings)


def judged_standardised(selector):
    """The selector sees standardised columns, and the model gets them as they were."""

    def learn(X, y):
        kept = clone(selector).fit(StandardScaler().fit_transform(X), y).get_support()
        return lambda new: new[:, kept]

    return Learnt(learn)


def lasso_columns(X, y, regression):
    """At a twentieth of the least penalty that keeps nothing; each class against the rest."""
    X = StandardScaler().fit_transform(X)
    targets = y[:, None] if regression else preprocessing.label_binarize(y, classes=np.unique(y))
    penalty = 0.05 * np.abs(X.T @ (targets - targets.mean(axis=0))).max()
    lasso = (
        linear_model.Lasso(penalty / len(X), tol=1e-8)
        if regression
        else LogisticRegression(
            C=1 / penalty, l1_ratio=1, solver="saga", tol=1e-6, max_iter=5000, **SEED
        )
    )
    kept = np.any([lasso.fit(X, target).coef_.ravel() != 0 for target in targets.T], axis=0)
    return lambda new: new[:, kept]


def selectors(model, regression):
    def information(X, y):
        estimate = selection.mutual_info_regression if regression else selection.mutual_info_classif
        return estimate(X, y, discrete_features=np.isin(X, [0, 1]).all(axis=0), **SEED)

    def chi2(X, y):
        return selection.chi2(MinMaxScaler().fit_transform(X), y)

    # Not in the docs: the forest's max_features and min_samples_leaf, and the sequential score.
    forest = (ensemble.ExtraTreesRegressor if regression else ensemble.ExtraTreesClassifier)(
        5, max_features="sqrt", min_samples_leaf=3, **SEED
    )
    forward = selection.SequentialFeatureSelector(
        model,
        n_features_to_select=2,
        scoring="neg_mean_squared_error" if regression else "neg_log_loss",
        cv=inner_folds(3, regression),
    )
    f_test = selection.f_regression if regression else selection.f_classif
    for name, selector, settings in [
        ("f_test", selection.SelectKBest(f_test, k=10), ""),
        ("chi2", selection.SelectKBest(chi2, k=10), ""),
        ("mutual_info", selection.SelectKBest(information, k=4), "selector.k=4"),
        ("trees", selection.SelectFromModel(forest), "selector.n_estimators=5"),
        ("rfe", judged_standardised(selection.RFE(model, n_features_to_select=10, step=0.1)), ""),
        ("lasso", Learnt(partial(lasso_columns, regression=regression)), ""),
    ]:
        yield ByHand(f"selector={name}", usual(selector, model), settings)
    few_columns = ("size", "share", "colour")
    pipeline = usual(judged_standardised(forward), model)
    yield ByHand("selector=sequential", pipeline, "selector.k=2", few_columns)


def nearest_levels(X, y):
    """The indicators of colour, and those of shop, with a 1 for the largest."""
    blocks = [np.eye(block.shape[1])[block.argmax(axis=1)] for block in (X[:, 4:7], X[:, 7:])]
    return np.hstack([X[:, :4], *blocks]), y


def samplers(model):
    def smote(*cleaners):
        codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
        return make_pipeline(
            columns(categories=[mode(), codes]),
            over_sampling.SMOTENC([4, 5], k_neighbors=5, **SEED),
            by_columns(("passthrough", [0, 1, 2, 3]), (one_hot(), [4, 5])),
            *cleaners,
            model,
        )

    snap = FunctionSampler(func=nearest_levels)
    for name, pipeline in {
        "class_weight": usual(clone(model).set_params(class_weight="balanced")),
        "oversample": usual(over_sampling.RandomOverSampler(**SEED), model),
        "undersample": usual(under_sampling.RandomUnderSampler(**SEED), model),
        "tomek": usual(under_sampling.TomekLinks(), model),
        "near_miss": usual(under_sampling.NearMiss(version=1, n_neighbors=3), model),
        "smote": smote(),
        "smote_tomek": smote(under_sampling.TomekLinks(sampling_strategy="all")),
        "smote_enn": smote(under_sampling.EditedNearestNeighbours(sampling_strategy="all")),
        "adasyn": usual(over_sampling.ADASYN(**SEED), snap, model),
        "borderline_smote": usual(over_sampling.BorderlineSMOTE(**SEED), snap, model),
    }.items():
        yield ByHand(f"resampling={name}", pipeline)


# Models

FOLD_ROWS = 75
LEAF = FOLD_ROWS // 8
FEW = "model.n_estimators=5"
SMALL_FOREST = "{use:random_forest,n_estimators:3}"
NO_SHOP = (*NUMBERS, "colour")


class SmallestSlopes(linear_model.QuantileRegressor):
    """Of the lines with the same fitted values, least squares finds the least steep."""

    def fit(self, X, y):
        line = LinearRegression().fit(X, super().fit(X, y).predict(X))
        self.coef_, self.intercept_ = line.coef_, line.intercept_
        return self


def modelled(name, model, settings="", **more):
    return ByHand(f"model={name}", usual(model), settings, **more)


def boosters(kind):
    with suppress(ImportError):
        import catboost
        import lightgbm
        import xgboost

        light = partial(getattr(lightgbm, f"LGBM{kind}"), verbosity=-1, n_jobs=1, **SEED)
        yield modelled("lightgbm", light(min_child_samples=LEAF))
        yield modelled("lightgbm", light(max_bin=7), "model.min_child_samples=20 model.max_bin=7")
        yield modelled(
            "xgboost", getattr(xgboost, f"XGB{kind}")(n_estimators=5, n_jobs=1, **SEED), FEW
        )
        quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
        cat = getattr(catboost, f"CatBoost{kind}")(5, 0.1, border_count=64, **quiet, **SEED)
        yield modelled("catboost", cat.set_params(leaf_estimation_iterations=1), FEW)


def tree_ensembles(kind, tree):
    def named(name):
        return partial(getattr(ensemble, name + kind), **SEED)

    yield modelled("tree", tree)
    yield modelled("random_forest", named("RandomForest")(5), FEW)
    yield modelled("extra_trees", named("ExtraTrees")(5), FEW)
    yield modelled("bagging", named("Bagging")(tree, 5), FEW)
    yield modelled("adaboost", named("AdaBoost")(n_estimators=5), FEW)
    boosting = partial(named("HistGradientBoosting"), max_iter=10)
    yield modelled("gradient_boosting", boosting(min_samples_leaf=LEAF), "model.max_iter=10")
    yield modelled("gradient_boosting", boosting(), "model.max_iter=10 model.min_samples_leaf=20")
    yield from boosters(kind)


def regressors():
    def on_standard_target(name, model, *settings, **more):
        model = TransformedTargetRegressor(model, transformer=StandardScaler())
        return modelled(name, model, *settings, **more)

    yield from tree_ensembles("Regressor", DecisionTreeRegressor(**SEED))
    yield modelled("baseline", DummyRegressor())
    yield modelled("linear", LinearRegression())
    yield modelled("ridge", Ridge(), is_default=True)
    yield modelled("lasso", linear_model.Lasso(0.05), "model.alpha=0.05")
    yield modelled("elastic_net", linear_model.ElasticNet(0.5), "model.alpha=0.5")
    yield on_standard_target("lasso", linear_model.Lasso(0.25 / FOLD_ROWS**0.5))
    yield on_standard_target("elastic_net", linear_model.ElasticNet(0.25 / FOLD_ROWS**0.5))
    yield on_standard_target("elastic_net", linear_model.ElasticNet(0.1), "model.alpha=0.1sd")
    yield modelled("quantile", SmallestSlopes(alpha=0, solver="highs-ipm"))
    yield modelled("knn", KNeighborsRegressor())
    yield on_standard_target("svm", svm.SVR())
    yield modelled("svm", svm.SVR(C=3), "model.C=3")
    yield modelled("svm", svm.SVR(C=3, epsilon=0.7), "model.C=3 model.epsilon=0.7")
    squared = svm.LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.7, **SEED)
    yield modelled("linear_svm", squared, "model.epsilon=0.7")
    yield modelled("glm", LinearRegression())
    poisson = linear_model.PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12)
    dummies = make_pipeline(columns(categories=[mode(), one_hot(drop="first")]), poisson)
    yield ByHand("model=glm", dummies, "model.family=poisson", NO_SHOP)
    yield modelled("glm", Ridge(10), "model.alpha=10", columns=tuple(NUMBERS))
    # The number columns are standardised already, and the 0/1 columns keep their scale.
    yield modelled("glm", Ridge(5), "model.alpha=5")
    yield modelled("glm", Ridge(5), "model.alpha=5 scaler=none")
    yield on_standard_target("huber", linear_model.HuberRegressor(max_iter=1000))
    yield on_standard_target(
        "sgd", linear_model.SGDRegressor(learning_rate="adaptive", eta0=0.001, **SEED)
    )
    yield on_standard_target(
        "linear_svm", svm.LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.1, **SEED)
    )
    yield on_standard_target("mlp", MLPRegressor(max_iter=20, **SEED), "model.max_iter=20")
    parts = [("ridge", Ridge()), ("forest", ensemble.RandomForestRegressor(3, **SEED))]
    named = f"model.estimators=[ridge,{SMALL_FOREST}]"
    yield modelled("voting", ensemble.VotingRegressor(parts), named)
    folds = inner_folds(5, regression=True)
    stack = ensemble.StackingRegressor(parts, LinearRegression(positive=True), cv=folds)
    yield modelled("stacking", stack, named)


def classifiers():
    tree, logistic = DecisionTreeClassifier(**SEED), LogisticRegression(max_iter=1000)
    descent = partial(linear_model.SGDClassifier, learning_rate="adaptive", **SEED)
    yield from tree_ensembles("Classifier", tree)
    yield modelled("baseline", DummyClassifier())
    yield modelled("logistic", logistic, is_default=True)
    yield modelled("ridge", linear_model.RidgeClassifier())
    yield modelled("knn", KNeighborsClassifier())
    yield modelled("naive_bayes", GaussianNB())
    yield modelled("lda", LinearDiscriminantAnalysis())
    yield modelled("qda", QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.01))
    yield modelled("svm", svm.SVC())
    yield modelled("linear_svm", svm.LinearSVC(**SEED))
    yield modelled("perceptron", linear_model.Perceptron(**SEED))
    yield modelled("adaline", descent("squared_error", penalty=None, eta0=0.001))
    yield modelled("sgd", descent("log_loss", eta0=0.01))
    yield modelled("mlp", MLPClassifier(max_iter=20, **SEED), "model.max_iter=20")
    # A shop with one row separates the classes, and then there is no answer to agree on.
    unpenalised = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    dummies = columns(categories=[mode(), one_hot(drop="first")])
    yield ByHand("model=glm", make_pipeline(dummies, OneVsRestClassifier(unpenalised)), "", NO_SHOP)
    for name, model in {
        "balanced_random_forest": balanced.BalancedRandomForestClassifier(5, **SEED),
        "balanced_bagging": balanced.BalancedBaggingClassifier(tree, 5, **SEED),
    }.items():
        yield modelled(name, model, FEW)
    easy = balanced.EasyEnsembleClassifier(2, ensemble.AdaBoostClassifier(n_estimators=5), **SEED)
    yield modelled(
        "easy_ensemble", easy, "model.n_estimators=2 model.estimator={use:adaboost,n_estimators:5}"
    )
    parts = [("logistic", logistic), ("forest", ensemble.RandomForestClassifier(3, **SEED))]
    named = f"model.estimators=[logistic,{SMALL_FOREST}]"
    yield modelled("voting", ensemble.VotingClassifier(parts, voting="soft"), named)
    yield modelled(
        "stacking", ensemble.StackingClassifier(parts, logistic, cv=inner_folds()), named
    )


def clusterers():
    yield modelled("kmeans", cluster.KMeans(3, n_init=10, **SEED))
    yield modelled("agglomerative", cluster.AgglomerativeClustering(3))
    yield modelled("gaussian_mixture", GaussianMixture(3, **SEED))
    yield modelled("dbscan", cluster.DBSCAN(1.4), "model.eps=1.4")
    yield modelled("hdbscan", cluster.HDBSCAN(5, copy=True), "model.min_cluster_size=5")


# Around the whole pipeline


def target_transforms(model):
    for name, transformer in {
        "log": FunctionTransformer(np.log, np.exp),
        "log1p": FunctionTransformer(np.log1p, np.expm1),
        "sqrt": FunctionTransformer(np.sqrt, np.square),
        "box_cox": PowerTransformer("box-cox"),
        "yeo_johnson": PowerTransformer("yeo-johnson"),
    }.items():
        pipeline = TransformedTargetRegressor(usual(model), transformer=transformer)
        yield ByHand(f"target_transform={name}", pipeline)
    # Ridge would give the same predictions on any linear scale.
    pipeline = TransformedTargetRegressor(usual(svm.SVR(C=2)), transformer=StandardScaler())
    yield ByHand("target_transform=standard", pipeline, "model=svm model.C=2")


class Scores(ClassifierMixin, BaseEstimator):
    """Takes probabilities, and offers them or their log odds to be calibrated."""

    def __init__(self, log_odds):
        self.log_odds = log_odds

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X.argmax(axis=1)

    def decision_function(self, X):
        scores = logit(X) if self.log_odds else X
        return scores[:, 1] if len(self.classes_) == 2 else scores


class CloserSigmoid(ClassifierMixin, BaseEstimator):
    """Platt's method on a model's probabilities and on their log odds; the closer fit is kept."""

    def __init__(self, model):
        self.model = model

    def fit(self, X, y):
        inner = cross_val_predict(self.model, X, y, cv=inner_folds(), method="predict_proba")
        scales = [FrozenEstimator(Scores(log_odds).fit(inner, y)) for log_odds in (True, False)]
        fits = [CalibratedClassifierCV(scale).fit(inner, y) for scale in scales]
        self.sigmoid_ = min(fits, key=lambda fit: log_loss(y, fit.predict_proba(inner)))
        self.model_ = clone(self.model).fit(X, y)
        return self

    def predict_proba(self, X):
        return self.sigmoid_.predict_proba(self.model_.predict_proba(X))

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


class CheapestCut(ClassifierMixin, BaseEstimator):
    """Tries every cut of the pooled inner predictions, where `TunedThresholdClassifierCV` tries a
    grid on each fold. A false alarm costs 1."""

    def __init__(self, model, price_of_miss):
        self.model = model
        self.price_of_miss = price_of_miss

    def fit(self, X, y):
        inner = cross_val_predict(self.model, X, y, cv=inner_folds(), method="predict_proba")[:, 1]
        # Not in the docs: cuts lie halfway between scores, and of equal ones the middle is taken.
        ordered = np.unique(inner)
        cuts = np.r_[0, (ordered[:-1] + ordered[1:]) / 2, 1]
        called = inner >= cuts[:, None]
        costs = called[:, y == 0].sum(axis=1) + self.price_of_miss * (~called)[:, y == 1].sum(
            axis=1
        )
        best = cuts[costs == costs.min()]
        self.model_ = FixedThresholdClassifier(
            self.model, threshold=best[len(best) // 2], pos_label=1
        )
        self.model_.fit(X, y)
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(X)

    def predict(self, X):
        return self.model_.predict(X)


class TopCut(CheapestCut):
    """Halfway between the last inner prediction that fits in a fifth of the rows, and the next."""

    def fit(self, X, y):
        inner = cross_val_predict(self.model, X, y, cv=inner_folds(), method="predict_proba")[:, 1]
        cut = np.sort(inner)[::-1][len(y) // 5 - 1 :][:2].mean()
        self.model_ = FixedThresholdClassifier(self.model, threshold=cut, pos_label=1).fit(X, y)
        return self


def decisions(model):
    calibrated = partial(CalibratedClassifierCV, cv=inner_folds(), ensemble=False)
    # scikit-learn would calibrate the logistic model's decision values; a vote of one hides them.
    probabilities = ensemble.VotingClassifier([("only", usual(model))], voting="soft")
    yield ByHand("calibration=isotonic", calibrated(probabilities, method="isotonic"))
    yield ByHand("calibration=sigmoid", CloserSigmoid(usual(model)))
    yield ByHand("calibration=sigmoid", calibrated(usual(svm.SVC())), "model=svm")
    fixed = FixedThresholdClassifier(usual(model), threshold=0.3, pos_label=1)
    yield ByHand("threshold=fixed", fixed, "threshold.value=0.3")
    yield ByHand("threshold=capacity", TopCut(usual(model), None), "threshold.share=0.2")
    yield ByHand("threshold=tuned", CheapestCut(usual(model), 1), "metric=accuracy")
    prices = "costs.false_positive=1 costs.false_negative=3"
    yield ByHand("threshold=cost", CheapestCut(usual(model), 3), prices)
