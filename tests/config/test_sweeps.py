"""From overrides and files to candidates."""

from itertools import product

import pytest
from hydra import compose, initialize_config_module
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from runner.config.files import read_yaml
from runner.config.saved import composed, sweep_config
from runner.config.space import Space
from runner.config.sweep import compose_sweeps
from runner.errors import ConfigError
from runner.files import write_yaml
from runner.spec import STEP_GROUPS


def space(overrides, task="classification", **places):
    (sweep,) = compose_sweeps(
        overrides.split() if isinstance(overrides, str) else overrides, **places
    )
    return Space(sweep, task)


def settings_of(*arguments, **keys):
    return [candidate.settings for candidate in space(*arguments, **keys).grid()]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_a_parameter_applies_to_the_options_that_have_it():
    found = settings_of(
        "model=logistic,random_forest model.C=0.1,1,10 model.n_estimators=100,300 "
        "resampling=none,smote,undersample"
    )
    assert len(found) == 15
    assert {"resampling": "smote", "model": "logistic", "model.C": 10} in found
    assert all(("model.C" in one) != ("model.n_estimators" in one) for one in found)


def test_equal_candidates_collapse_but_1_is_not_1_point_0():
    assert len(settings_of("model=knn,knn model.n_neighbors=3,3")) == 1
    assert len(settings_of("model.max_features=1,1.0")) == 2


def test_an_id_depends_on_the_pipeline_alone():
    (plain,) = space("model=knn").grid()
    spelled = space("seed=3 dataset=wine model=tree,knn model.p=2 scaler=minmax,standard").grid()
    assert plain.id == spelled[-1].id
    assert len({candidate.id for candidate in spelled}) == 4


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("range(0,0.9,0.3)", [0.0, 0.3, 0.6]),
        ("range(0.1,0.4,0.1)", [0.1, 0.2, 0.3]),
        ("range(5,1,-2)", [5, 3]),
        ("1e-3,null", [0.001, None]),
        ("sort(3,1,2)", [1, 2, 3]),
    ],
)
def test_sweep_functions(text, values):
    assert [one["model.ccp_alpha"] for one in settings_of(f"model.ccp_alpha={text}")] == values


def test_glob_names_options():
    found = settings_of("scaler=glob([m*x,rob*],exclude=maxabs)")
    assert found == [{"scaler": "minmax"}, {"scaler": "robust"}]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("model=rigde", 'Did you mean "ridge"'),
        ("modle=ridge", 'Did you mean "model"'),
        ("+modle=ridge", 'Did you mean "model"'),
        ("target=y", 'Did you mean "dataset.target"'),
        ("dataset.tagret=y", 'Did you mean "target"'),
        ("validation.fold=3", 'Did you mean "folds"'),
        ("model=knn model.n_neighbours=3", 'Did you mean "n_neighbors"'),
        ("model=knn,tree model.C=1", "no chosen model .knn, tree. has"),
        ("reducer.n_components=2", "Choose another reducer"),
        ("imputer=[{use:mean,strategi:median}]", 'Did you mean "strategy"'),
        ("model=glob(zz*)", "matches nothing"),
        ("model.max_depth=range(5,5)", "matches nothing"),
        ("model.max_depth=range(0,1e12)", "more than the limit"),
        ("model.max_depth=range(1000) model.min_samples_leaf=range(1000)", "more than the limit"),
        ("model.max_depth=1,2 model.max_depth=3", "given twice"),
        ("hydra/launcher=joblib", "executor=local"),
        ("hydra/sweeper=optuna", "search=optuna"),
        ("hydra.job.chdir=true", "not supported"),
        ("+experiment=nothing", "no option"),
        ("metric=f1,recall", r"metrics=\[f1,recall\]"),
        ("holdout=1.5", "holdout must be"),
        ("seed=x", "seed must be"),
        ("seed.x=1", "plain value"),
        ("steps=[imputer,encoder,model]", "steps leaves scaler out"),
        ("steps=[model,scaler]", "model last"),
        ("model=[knn,tree]", "one step"),
        ("model=null", "no option"),
        ("dataset=iris dataset.path=a.csv", "built in"),
        ("model.max_depth=${nothing}", "can't resolve"),
        ("model.max_depth=range(1", "can't read"),
        ("ridge", "KEY=VALUE"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(overrides, message):
    with pytest.raises(ConfigError, match=message):
        space(overrides).grid()


def test_several_values_need_the_multirun_flag():
    with pytest.raises(ConfigError, match="Add -m"):
        space("model=knn,tree", multirun=False)


TEXTS = [
    "Größe",
    "Price (USD)",
    "R&D",
    ">50K",
    "~/d.csv",
    "2023_01",
    "1.10",
    "yes",
    "a,b",
    "${x",
    "${x}",
    "it's",
    "a\\",
    "1e3",
    "x=y",
    "[1]",
]


@settings(max_examples=40)
@given(st.sampled_from(TEXTS) | st.text(st.characters(categories="LNPS"), min_size=1))
def test_text_is_taken_as_typed_and_survives_saving(tmp_path_factory, text):
    if text == "null" or text[0] in "'\"":
        return
    first = space([f"dataset.target={text}", f"dataset.positive={text}"])
    file = tmp_path_factory.mktemp("saved") / "config.yaml"
    write_yaml(sweep_config(first, first.sweep.root), file)
    for one in (first, space([], config_name=str(file))):
        dataset = one.sweep.root["dataset"]
        assert (dataset["target"], dataset["positive"]) == (text, text)


def test_lists_of_names_are_taken_as_typed():
    one = space(["dataset.drop=[2023_01, Price (USD),'a,b',Größe]", "scaler.columns=[1.10],[R&D]"])
    assert one.sweep.root["dataset"]["drop"] == ["2023_01", "Price (USD)", "a,b", "Größe"]
    assert [c.of("scaler")[0].columns for c in one.grid()] == [["1.10"], ["R&D"]]


def test_yaml_leaves_labels_and_names_as_text(tmp_path):
    write(
        tmp_path,
        {
            "a.yaml": "dataset: {positive: yes, drop: [010, 1.10], "
            "levels: [{column: on, order: [No, Yes]}]}\nrefit: no\nx: 1e-3"
        },
    )
    assert read_yaml(tmp_path / "a.yaml") == {
        "dataset": {
            "positive": "yes",
            "drop": ["010", "1.10"],
            "levels": [{"column": "on", "order": ["No", "Yes"]}],
        },
        "refit": False,
        "x": 0.001,
    }


def test_interpolations_follow_each_candidate(monkeypatch):
    monkeypatch.setenv("DATA", "/data")
    one = space(
        "seed=7 model.max_depth=2,3 model.min_samples_leaf=${model.max_depth} "
        "model.n_estimators=${seed} dataset.path=${oc.env:DATA}/a.csv"
    )
    assert one.sweep.root["dataset"]["path"] == "/data/a.csv"
    found = [
        (c.model.params["min_samples_leaf"], c.model.params["n_estimators"]) for c in one.grid()
    ]
    assert found == [(2, 7), (3, 7)]


EXPERIMENT = """# @package _global_
defaults:
  - override /model: ridge
  - override /scaler: robust
dataset: {path: houses.csv, target: Sale Price}
model: {fit_intercept: false}
imputer:
  - {use: constant, columns: {matches: "^Garage"}}
  - {use: median}
hydra:
  sweep: {dir: somewhere}
  sweeper:
    params:
      model.alpha: 0.1,1,10
"""


def test_an_experiment_file_and_the_command_line_over_it(tmp_path):
    write(tmp_path, {"experiment/houses.yaml": EXPERIMENT})
    one = space("+experiment=houses", "regression", config_dir=tmp_path)
    assert one.sweep.root["dataset"]["name"] == "file"
    assert one.sweep.root["output_dir"] == "somewhere"
    assert [c.model.params for c in one.grid()] == [
        {"alpha": a, "fit_intercept": False} for a in (0.1, 1, 10)
    ]
    assert [step.name for step in one.grid()[0].steps] == [
        "constant",
        "median",
        "robust",
        "onehot",
        "ridge",
    ]
    (other,) = space(
        "+experiment=houses model=knn imputer=mean", "regression", config_dir=tmp_path
    ).grid()
    assert [step.name for step in other.steps] == ["mean", "robust", "onehot", "knn"]


def test_a_users_own_options_and_root_config(tmp_path):
    write(
        tmp_path,
        {
            "model/bayes.yaml": "_target_: sklearn.linear_model.BayesianRidge",
            "model/deep.yaml": "defaults: [tree]\nmax_depth: 30",
            "scaler/standard.yaml": "_target_: sklearn.preprocessing.MaxAbsScaler",
            "mine.yaml": "defaults: [config, {override model: deep}, _self_]\nseed: 5",
        },
    )
    bayes, deep = space("model=bayes,deep model.tol=0.1", config_dir=tmp_path).grid()
    assert "serves regression" in bayes.skipped
    assert deep.model.target == "sklearn.tree.DecisionTreeClassifier"
    assert deep.of("scaler")[0].target.endswith("MaxAbsScaler")
    mine = space([], config_dir=tmp_path, config_name="mine")
    assert (mine.sweep.root["seed"], mine.grid()[0].model.params["max_depth"]) == (5, 30)


def test_an_experiment_cannot_slip_in_a_launcher_or_a_misspelt_key(tmp_path):
    header = "# @package _global_\n"
    write(
        tmp_path,
        {
            "experiment/a.yaml": header + "hydra: {launcher: {n_jobs: 2}}",
            "experiment/b.yaml": header + "validaton: {folds: 3}",
        },
    )
    for name, message in [("a", "executor=local"), ("b", 'Did you mean "validation"')]:
        with pytest.raises(ConfigError, match=message):
            space(f"+experiment={name}", config_dir=tmp_path)


OPTIONS = {
    "imputer": {"mean": {}, "knn": {"n_neighbors": [2, 3]}},
    "scaler": {"none": {}, "minmax": {"feature_range": ["[0,2]", "[-1,1]"]}},
    "reducer": {"none": {}, "pca": {"n_components": [2, 0.5], "whiten": ["true"]}},
    "model": {"tree": {"max_depth": ["null", 3]}, "svm": {"C": ["1e-2", 10], "gamma": ["auto"]}},
}


@st.composite
def sweeps(draw):
    """A sweep's overrides, and those of each job that Hydra would have to be given for it."""
    overrides, jobs = [], []
    for group in draw(
        st.lists(st.sampled_from(list(OPTIONS)), min_size=1, max_size=2, unique=True)
    ):
        names = draw(st.lists(st.sampled_from(list(OPTIONS[group])), min_size=1, unique=True))
        overrides.append(f"{group}={','.join(names)}")
        jobs.append([])
        for name in names:
            params = {
                f"{group}.{k}": v for k, v in OPTIONS[group][name].items() if draw(st.booleans())
            }
            overrides += [f"{key}={','.join(map(str, values))}" for key, values in params.items()]
            for values in product(*params.values()):
                jobs[-1].append(
                    [
                        f"{group}={name}",
                        *(f"++{k}={v}" for k, v in zip(params, values, strict=True)),
                    ]
                )
    return overrides, [[word for part in job for word in part] for job in product(*jobs)]


@settings(max_examples=10)
@given(sweeps())
def test_expansion_equals_hydras_own_composition(drawn):
    overrides, jobs = drawn
    ours = [
        {step.group: {"_target_": step.target, **step.params} for step in candidate.steps}
        for candidate in space(overrides).grid()
    ]
    assert len(ours) == len(jobs)
    with initialize_config_module("runner.conf", version_base="1.3"):
        for job in jobs:
            config = OmegaConf.to_container(compose("config", job))
            theirs = {g: config[g] for g in STEP_GROUPS if "_target_" in config[g]}
            for node in theirs.values():
                for_task = node.pop("_meta_").get("params", {}).get("classification", {})
                node.update(for_task | node)
                if isinstance(node["_target_"], dict):
                    node["_target_"] = node["_target_"]["classification"]
            assert theirs in ours


@settings(max_examples=15)
@given(sweeps(), st.sampled_from([[], ["tune=true"], ["tune=true", "model.min_samples_leaf=2"]]))
def test_a_saved_sweep_has_the_same_candidates(tmp_path_factory, drawn, more):
    overrides = drawn[0] + more[: 1 if "model=svm" in drawn[0] else 2]
    first = space(overrides)
    file = tmp_path_factory.mktemp("saved") / "config.yaml"
    write_yaml(sweep_config(first, first.sweep.root), file)
    second = space([], config_name=str(file))
    assert [(c.id, c.settings) for c in second.grid()] == [(c.id, c.settings) for c in first.grid()]


def test_the_printed_config_shows_what_is_set_and_what_is_swept():
    config = composed(space("model=knn model.p=1 scaler=minmax,none ~imputer.add_indicator").sweep)
    assert config["model"]["p"] == 1
    assert config["sweep"] == {"scaler": ["minmax", "none"]}
    assert "add_indicator" not in config["imputer"]


def test_a_root_config_of_ones_own_needs_only_what_differs(tmp_path):
    write(tmp_path, {"config.yaml": "defaults: [{dataset: iris}, {model: knn}]"})
    (candidate,) = space([], config_dir=tmp_path).grid()
    assert [step.name for step in candidate.steps] == ["median", "standard", "onehot", "knn"]
