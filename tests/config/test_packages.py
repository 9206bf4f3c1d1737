"""Hydra's packages, in the file of an option."""

import pytest
from sklearn.ensemble import BaggingRegressor
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeRegressor

from runner.errors import ConfigError
from runner.importing import instantiate
from tests.config.configs import grid, saved, spaces, write

BAG = "_target_: sklearn.ensemble.BaggingRegressor\nn_estimators: 3\nestimator: {max_depth: 2}\n"
GLOBAL = "# @package _global_\n"
FORMS = {
    "path": f"defaults: [/model/tree@estimator, _self_]\n{BAG}",
    "relative": f"defaults: [tree@estimator, _self_]\n{BAG}",
    "group": f"defaults: [{{/model@estimator: tree}}, _self_]\n{BAG}",
    "absolute": f"defaults: [/model/tree@_global_.model.estimator, _self_]\n{BAG}",
    "here": "defaults: [/model/base@_here_]",
    "header": GLOBAL + "defaults: [/model/base@model]",
}
BASE = {"model/base.yaml": FORMS["path"]}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("line", ["model=bag", "+experiment=bagged"])
def test_an_option_inside_another_is_settled_for_the_task(tmp_path, table, form, line):
    experiment = GLOBAL + "defaults: [{override /model: bag}]"
    write(tmp_path, {**BASE, "model/bag.yaml": FORMS[form], "experiment/bagged.yaml": experiment})
    (space,) = spaces(line, "regression", config_dir=tmp_path)
    (candidate,) = space.grid()
    ours = instantiate({"_target_": candidate.model.target, **candidate.model.params}, seed=0)
    theirs = BaggingRegressor(DecisionTreeRegressor(max_depth=2), n_estimators=3, random_state=0)
    frame = table("regression", rows=40)
    scores = [cross_val_score(m, frame[["a", "b"]], frame.y, cv=KFold(2)) for m in (ours, theirs)]
    assert scores[0] == pytest.approx(scores[1])
    assert grid("", "regression", **saved(space, tmp_path))[0].id == candidate.id


def test_the_inner_option_goes_with_the_option_that_names_it(tmp_path):
    experiment = GLOBAL + "defaults: [{override /model: base}]"
    write(tmp_path, {**BASE, "experiment/bagged.yaml": experiment})
    replaced = grid("+experiment=bagged model=bagging", config_dir=tmp_path)
    assert replaced[0].id == grid("model=bagging")[0].id
    swept = grid(
        "+experiment=bagged model.estimator.max_depth=1,4", "regression", config_dir=tmp_path
    )
    assert [c.model.params["estimator"]["max_depth"] for c in swept] == [1, 4]


def test_a_header_alone_places_the_keys(tmp_path):
    write(tmp_path, {"model/svc.yaml": GLOBAL + "model: {_target_: sklearn.svm.SVC, C: 3}"})
    assert grid("model=svc", config_dir=tmp_path)[0].model.params == {"C": 3}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model=wide", 'sets "seed".*\n.*experiment'),
        ("model@estimator=tree", "model.estimator=tree"),
    ],
)
def test_what_is_not_served_is_refused_with_ours(tmp_path, line, message):
    write(tmp_path, {"model/wide.yaml": GLOBAL + "defaults: [/model/tree@model]\nseed: 3"})
    with pytest.raises(ConfigError, match=message):
        grid(line, config_dir=tmp_path)
