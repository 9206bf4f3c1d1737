"""Deep, circular and exploding configs are refused."""

import pytest

import runner
from runner.errors import RunnerError
from tests.config.configs import grid, write

DEEP = "[" * 50_000 + "]" * 50_000
ALIASES = "a0: &a0 [1, 1]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(25)
)
MERGES = "a0: &a0 {k: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(25)
)
REFERENCES = (
    "".join(f"a{n}: ${{a{n + 1}}}${{a{n + 1}}}\n" for n in range(30)) + "a30: x\nseed: ${a0}"
)


@pytest.mark.parametrize("as_experiment", [False, True])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"seed: {DEEP}", "levels deep|nesting depth"),
        ("seed: " + "[" * 500 + "]" * 500, "levels deep"),
        ("seed: &a [*a]", "holds itself"),
        ("model: &a {estimator: *a}", "holds itself"),
        (ALIASES, "aliases"),
        (MERGES, "aliases"),
        (REFERENCES, "interpolations"),
        ("a: ['${b}']\nb: ['${a}']\nseed: ${a}", "can't resolve"),
        ("seed: " + "${oc.decode:" * 500 + "1" + "}" * 500, "deep"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file(tmp_path, text, message, as_experiment):
    write(tmp_path, {"experiment/e.yaml": f"# @package _global_\n{text}"})
    with pytest.raises(RunnerError, match=message):
        if as_experiment:
            grid("+experiment=e", config_dir=tmp_path)
        else:
            grid("", config_name=str(tmp_path / "experiment/e.yaml"))


def test_ordinary_aliases_work(tmp_path):
    text = "scaler: {columns: &some [a, b]}\nimputer: {columns: *some}"
    (candidate,) = grid("", config_name=str(write(tmp_path, {"e.yaml": text}) / "e.yaml"))
    assert candidate.of("imputer")[0].columns == ["a", "b"]


@pytest.mark.parametrize(
    "option",
    [
        "defaults: [own]",
        "_target_: sklearn.ensemble.BaggingClassifier\nestimator: own\n"
        "_meta_: {models: [estimator]}",
    ],
)
def test_an_option_that_holds_itself(tmp_path, option):
    with pytest.raises(RunnerError, match="itself"):
        grid("model=own", config_dir=write(tmp_path, {"model/own.yaml": option}))


def test_overrides_and_python_values():
    (circle := []).append(circle)
    calls = "int(" * 999 + "1" + ")" * 999
    lines = f"seed={DEEP}", f"dataset.drop={DEEP}", f"seed={calls}", "model" + ".a" * 999 + "=1"
    for given in (*lines, {"seed": circle}):
        with pytest.raises(RunnerError, match="levels deep"):
            runner.plan(given)


@pytest.mark.parametrize("depth", [900, 50_000])
def test_json(tmp_path, depth):
    deep = "[" * depth + "]" * depth
    write(tmp_path, {"levels.json": deep, "rows.jsonl": f'{{"a": {deep}, "y": 1}}'})
    for keys in {"dataset__levels": tmp_path / "levels.json"}, {"path": tmp_path / "rows.jsonl"}:
        with pytest.raises(RunnerError):
            runner.plan(**keys)
