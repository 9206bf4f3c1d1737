"""Experiment files compose as Hydra composes them, job by job."""

from itertools import product

import yaml
from hydra import compose, initialize_config_module
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from runner.config.compose import without_meta
from runner.config.space import Space
from runner.config.sweep import compose_sweeps
from runner.spec import STEP_GROUPS
from tests.config.configs import write

OWN = {
    "model/deep.yaml": "defaults: [tree, _self_]\nmax_depth: 30",
    "model/bag.yaml": "defaults: [/model/tree@estimator, _self_]\n"
    "_target_: sklearn.ensemble.BaggingClassifier\nestimator: {max_depth: 2}",
    "dataset/churn.yaml": "path: churn.csv\ntarget: left\ndrop: [id]",
}
OPTIONS = {
    "dataset": {"iris": {"query": ["a", "b"]}, "churn": {"path": ["new.csv", "newer.csv"]}},
    "validation": {"kfold": {"folds": [3, 4], "repeats": [2, 3]}},
    "scaler": {"none": {}, "minmax": {"clip": [True, False]}},
    "model": {
        "deep": {"max_depth": [3, "${seed}"], "min_samples_leaf": [2, 5]},
        "bag": {"n_estimators": [3, 4], "max_features": [0.5, 1.0]},
        "svm": {"C": [0.01, 10]},
    },
}
PLACES = ("base", "experiment", "sweeper", "command")


@st.composite
def experiments(draw):
    """Each key, in some of four places: two files, `hydra.sweeper.params` and the command line."""
    files = {name: {"defaults": []} for name in PLACES[:2]}
    lines = {name: {} for name in PLACES[2:]}
    places = st.lists(st.sampled_from(PLACES), unique=True, max_size=3)
    values = {"seed": [1, 2]}
    for group in draw(st.lists(st.sampled_from(list(OPTIONS)), min_size=2, unique=True)):
        for place in sorted(draw(places.filter(bool)), key=PLACES.index):
            name = draw(st.sampled_from(list(OPTIONS[group])))
            if place in files:
                files[place]["defaults"].append({f"override /{group}": name})
            else:
                lines[place][group] = [name]
        values |= {f"{group}.{key}": each for key, each in OPTIONS[group][name].items()}
    swept = draw(st.lists(st.sampled_from([k for k in values if k != "dataset.path"]), max_size=2))
    for key, each in values.items():
        for place in draw(places):
            value = draw(st.sampled_from(each))
            group, _, name = key.rpartition(".")
            if place in lines:
                lines[place][key] = each if key in swept and key != "dataset.query" else [value]
            elif key != "dataset.path" or "dataset" not in lines["command"]:
                (files[place].setdefault(group, {}) if group else files[place])[name] = value
    files["experiment"]["defaults"].insert(0, "base")
    params = {key: text(each) for key, each in lines["sweeper"].items()}
    files["experiment"]["hydra"] = {"sweeper": {"params": params}}
    return files, lines


def text(values):
    return ",".join(map(str, values))


def for_classes(node):
    if not isinstance(node, dict):
        return node
    if "classification" in node:
        return node["classification"]
    return {key: for_classes(value) for key, value in node.items() if key != "_meta_"}


def essence(config, steps):
    run_wide = without_meta({key: config[key] for key in ("dataset", "validation", "seed")})
    return run_wide | for_classes(steps)


def ours(folder, command):
    overrides = ["+experiment=experiment", *(f"{k}={text(v)}" for k, v in command.items())]
    return [
        essence(sweep.root, {s.group: {"_target_": s.target, **s.params} for s in candidate.steps})
        for sweep in compose_sweeps(overrides, config_dir=folder)
        for candidate in Space(sweep, "classification").grid()
    ]


def hydras(folder, axes):
    """Its basic sweeper makes a job of each combination, the command line's keys winning."""
    with initialize_config_module("runner.conf", version_base="1.3"):
        for values in product(*axes.values()):
            pairs = zip(axes, values, strict=True)
            job = [f"{'++' if '.' in key else ''}{key}={value}" for key, value in pairs]
            job += ["+experiment=experiment", f"hydra.searchpath=['file://{folder}']"]
            config = OmegaConf.to_container(compose("config", job), resolve=True)
            yield essence(config, {g: config[g] for g in STEP_GROUPS if "_target_" in config[g]})


@settings(max_examples=15)
@given(experiments())
def test_an_experiment_composes_as_in_hydra(tmp_path_factory, drawn):
    files, lines = drawn
    texts = {
        f"experiment/{name}.yaml": "# @package _global_\n" + yaml.safe_dump(content)
        for name, content in files.items()
    }
    folder = write(tmp_path_factory.mktemp("conf"), OWN | texts)
    found = ours(folder, lines["command"])
    expected = list(hydras(folder, lines["sweeper"] | lines["command"]))
    assert all(one in expected for one in found)
    assert all(one in found for one in expected)
