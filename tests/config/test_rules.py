"""`exclude` leaves combinations out of a sweep, and `pair` ties values together."""

import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import runner
from runner.config.overrides import render
from runner.errors import ConfigError
from tests.config.configs import grid, saved, spaces, write

GRID = "model=knn,tree scaler=minmax,none"
QUICK = {"report": False, "refit": False, "progress": False, "executor__workers": 1}


def texts(candidates, *before):
    return ["/".join(map(str, [*before, *c.settings.values()])) for c in candidates]


def found(line, **places):
    """Each candidate as its run's varied values, and then its own."""
    return [t for s in spaces(line, **places) for t in texts(s.grid(), *s.sweep.varied.values())]


def drawn(space, times=200):
    random = np.random.default_rng(0)
    return [
        space.draw(lambda _, values: values[random.integers(len(values))]) for _ in range(times)
    ]


CASES = [
    (f"{GRID} exclude={{model:knn,scaler:none}}", "minmax/knn minmax/tree none/tree"),
    (f"{GRID} exclude.model=knn exclude.scaler=none", "minmax/knn minmax/tree none/tree"),
    (f"{GRID} exclude={{model:knn,scaler:null}},{{model:tree}}", "minmax/knn"),
    ("model=knn,tree model.n_neighbors=1,2,3 exclude=[{model.n_neighbors:[1,3]}]", "knn/2 tree"),
    ("model.max_features=1,1.0 exclude={model.max_features:1}", "1.0"),
    ("model=svm model.C=0.5,1.0 exclude={model.C:1}", "0.5"),
    ("model.max_depth=${seed},3 exclude={model.max_depth:${seed}}", "3"),
    ("scaler.columns=[a],[a,b] exclude={scaler.columns:[a,b]}", "['a']"),
    ("model={use:knn,p:1},{use:knn,p:2},tree exclude={model:knn}", "tree"),
    ("model={use:knn,p:1},{use:knn,p:2} exclude={model:{use:knn,p:1}}", "knn(p=2)"),
    (f"{GRID} pair=[model,scaler]", "minmax/knn none/tree"),
    ("pair=[{model:knn,scaler:minmax},{model:tree,scaler:none}]", "minmax/knn none/tree"),
    (
        "model=knn,knn,tree scaler=minmax,none,none pair=[model,scaler]",
        "minmax/knn none/knn none/tree",
    ),
    (
        "model=knn,tree,svm pair=[{model:knn,scaler:minmax},{model:tree,scaler:none}]",
        "minmax/knn minmax/svm none/tree none/svm",
    ),
    (
        f"{GRID} model.n_neighbors=3,4 pair=[model,model.n_neighbors,scaler]",
        "minmax/knn/3 none/tree",
    ),
    (
        f"{GRID} imputer=mean,knn encoder=onehot,ordinal pair=[[model,scaler],[imputer,encoder]] "
        "exclude={model:knn,imputer:knn}",
        "mean/minmax/onehot/knn mean/none/onehot/tree knn/none/ordinal/tree",
    ),
    (
        "dataset=iris,wine model=knn,tree exclude={dataset:iris,model:knn}",
        "iris/tree wine/knn wine/tree",
    ),
    ("dataset=iris model=knn,tree exclude={dataset:iris,model:knn}", "tree"),
    ("dataset=iris,wine seed=0,1 exclude={dataset:wine,seed:1}", "iris/0 iris/1 wine/0"),
    (
        "dataset=iris,iris,wine model=knn,svm,tree pair=[dataset,model]",
        "iris/knn iris/svm wine/tree",
    ),
    (
        "dataset.path=choice(a,b) dataset.target=choice(y,2023) pair=[dataset.path,dataset.target]",
        "a/y b/2023",
    ),
]


@pytest.mark.parametrize(("line", "expected"), CASES)
def test_a_grid_a_search_and_a_saved_config_have_what_the_rules_leave(tmp_path, line, expected):
    assert found(line) == expected.split()
    for space in spaces(line):
        first = [(c.id, c.settings) for c in space.grid()]
        assert {c.id for c in drawn(space, 40)} == {name for name, _ in first}
        assert [(c.id, c.settings) for c in grid("", **saved(space, tmp_path))] == first


AXES = {"scaler": ["minmax", "robust", "none"], "model.p": [1, 2], "model.n_neighbors": [3, 4, 5]}
RULES = st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in AXES.items()})


@settings(max_examples=15)
@given(st.lists(RULES.filter(lambda rule: len(rule) > 1), min_size=1, max_size=4))
def test_any_rules_leave_what_a_plain_filter_leaves(rules):
    every = (dict(zip(AXES, values, strict=True)) for values in product(*AXES.values()))
    expected = [one for one in every if not any(rule.items() <= one.items() for rule in rules)]
    swept = " ".join(f"{key}={','.join(map(str, values))}" for key, values in AXES.items())
    (space,) = spaces(f'model=knn {swept} "exclude={render(rules)}"')
    assert [c.settings for c in space.grid()] == expected
    assert all(c.settings in expected for c in drawn(space, 30))
    assert (space.combinations.kept, space.combinations.total) == (len(expected), 18)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{GRID} exclude={{modle:knn}}", 'Did you mean "model"'),
        (f"{GRID} exclude={{model:[tree,knnn]}}", 'Did you mean "knn"'),
        (f"{GRID} exclude={{model:svm}}", "Choose from: knn, tree."),
        (f"{GRID} model.p=1,2 exclude={{model.pp:1}}", 'Did you mean "model.p"'),
        (f"{GRID} model.p=1,2 exclude={{model.p:3}}", "Choose from: 1, 2."),
        (f"{GRID} model.p=1,2 exclude={{model:tree,model.p:1}}", "matches nothing"),
        (f"{GRID} model.p=interval(1,2) exclude={{model.p:1}}", "from an interval"),
        (f"{GRID} dataset=iris,wine exclude={{dataset:irs,model:knn}}", 'Did you mean "iris"'),
        (f"{GRID} exclude={{dataset:iris,model:knn}}", "Choose from: breast_cancer."),
        (f"{GRID} exclude={{validation.fold:3}}", 'Did you mean "validation.folds"'),
        (f"{GRID} exclude={{model:[knn,tree]}}", "leave no candidate"),
        ("seed=0,1 exclude={seed:[0,1]}", "every run"),
        ("exclude=[customer_id]", "dataset.drop"),
        (f"{GRID} pair=[model,scalar]", 'Did you mean "scaler"'),
        (f"{GRID} pair=model", "two or more keys"),
        (f"{GRID} seed=1,2,3 pair=[model,seed]", "model has 2, seed has 3"),
        (f"{GRID} pair=[{{model:knn,scaler:minmx}}]", 'Did you mean "minmax"'),
        ("pair=[{model:knn,scaler:minmax},{model:tree}]", "different keys"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(line, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        found(line)


EXPERIMENT = """# @package _global_
pair: [model, scaler]
exclude:
  - {model: knn, seed: 1}
hydra:
  sweeper:
    params:
      model: knn,tree
      scaler: minmax,none
      seed: 0,1
"""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", "0/minmax/knn 0/none/tree 1/none/tree"),
        ("model=tree", "0/none 1/none"),
        ("model=tree,knn seed=0", "minmax/knn none/tree"),
        ("exclude={model:tree}", "0/minmax/knn 1/minmax/knn"),
        ("pair=null ~exclude seed=1", "minmax/knn minmax/tree none/knn none/tree"),
    ],
)
def test_an_experiments_rules_under_the_command_line(tmp_path, line, expected):
    write(tmp_path, {"experiment/paired.yaml": EXPERIMENT})
    assert found(f"+experiment=paired {line}", config_dir=tmp_path) == expected.split()


def pairs(run):
    return sorted(run.results["model"] + "/" + run.results["scaler"])


@pytest.mark.parametrize("search", ["random", "optuna"])
def test_a_search_spends_no_trial_on_what_is_left_out(sweep, table, search):
    if search == "optuna":
        pytest.importorskip("optuna")
    line = f"{GRID} model.n_neighbors=int(interval(1,30)) search={search} search.trials=12"
    run = sweep(table(rows=80), *line.split(), "validation.folds=2", pair=["model", "scaler"])
    assert set(pairs(run)) == {"knn/minmax", "tree/none"}


def test_a_run_reproduces_and_resumes_with_its_rules(sweep, table, tmp_path):
    rules = [{"model": "knn", "scaler": "none"}]
    run = sweep(table(rows=80), *GRID.split(), "validation.folds=2", exclude=rules)
    kept = ["knn/minmax", "tree/minmax", "tree/none"]
    again = runner.reproduce(run, output_dir=tmp_path / "again", progress=False)
    assert again.matches and pairs(again.run) == kept
    assert runner.reproduce(run.folder / "best.yaml", output_dir=tmp_path / "best", **QUICK).matches
    more = ["model=svm,logistic", "scaler=robust,maxabs", "pair=[model,scaler]"]
    wider = pairs(runner.resume(run, *more, "exclude={model:tree,scaler:robust}", progress=False))
    assert {*kept, "svm/robust", "logistic/maxabs", "svm/none"} <= set(wider)
    assert {"knn/none", "tree/robust", "svm/maxabs", "logistic/robust"}.isdisjoint(wider)
    assert len(runner.resume(run, exclude=None, pair=None, progress=False).results) == 16


def test_a_new_seed_of_a_study_keeps_each_data_sets_rules(tmp_path):
    line = "dataset=iris,wine model=knn,tree validation.folds=2 pair=[dataset,model]"
    study = runner.run(*line.split(), output_dir=tmp_path / "study", **QUICK)
    table = runner.resume(study, seed=1, progress=False).results
    assert sorted(table["dataset"] + "/" + table["model"]) == ["iris/knn"] * 2 + ["wine/tree"] * 2


def test_the_plan_says_what_is_left_out():
    rules = [{"dataset": "iris", "seed": 1}, {"dataset": "wine", "model": "knn", "scaler": "none"}]
    plan = runner.plan(*GRID.split(), dataset=["iris", "wine"], seed=[0, 1], exclude=rules)
    assert len(plan.candidates) == 4 + 3 + 3
    assert "Left out by exclude or pair: 1 whole run." in plan.notes
    assert "Left out by exclude or pair: 1 of 4 combinations for dataset=wine seed=0." in plan.notes
