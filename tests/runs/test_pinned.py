"""What a release stored for each option still opens, predicts and scores as it did.

`pinned/options-N.tar.xz` was written by `pin.py` in format N's release. `.ci/installed` also runs
these tests on a built wheel, where no file of an earlier layout can stand in for a stored name.
"""

import json
import pickle
import pkgutil
import re
import tarfile

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import runner
from runner import names
from runner.config.arguments import Arguments
from runner.config.files import PACKAGED, read_yaml
from runner.config.space import Space
from runner.engine.prepare import compose, prepare
from runner.runs.fixes import fixes_of_candidates
from tests.pipelines import engine_results
from tests.runs.pin import PINNED, answers, new_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ARCHIVES = sorted(PINNED.glob("options-*.tar.xz"))


def cases():
    for archive in ARCHIVES:
        with tarfile.open(archive) as packed:
            for name, case in json.load(packed.extractfile("cases.json")).items():
                yield pytest.param(archive.name, name, case, id=f"{archive.name[:-7]}-{name}")


CASES = list(cases())


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pinned")
    for archive in ARCHIVES:
        with tarfile.open(archive) as packed:
            packed.extractall(folder / archive.name, filter="data")
    return folder


def skip_without_extra(case):
    for model, module in EXTRAS.items():
        if f"model={model}" in case["overrides"]:
            pytest.importorskip(module)


EXTRAS = {
    **dict.fromkeys(("cnn", "rnn", "lstm"), "skorch"),
    **{name: name for name in ("lightgbm", "xgboost")},
    **{"pam": "kmedoids", "clara": "kmedoids", "fuzzy_cmeans": "skfuzzy"},
}


def assert_same_answers(model, case):
    found = answers(model, new_rows(case["kind"]).copy())
    assert found.keys() == case["answers"].keys()
    for method, expected in case["answers"].items():
        if isinstance(expected[0], str):
            assert found[method] == expected
        else:
            np.testing.assert_allclose(found[method], expected, rtol=1e-5, atol=1e-7)


class Recording(pickle.Unpickler):
    """Notes the modules that a pickle names."""

    def find_class(self, module, name):
        self.modules.add(module)
        return super().find_class(module, name)


@pytest.mark.parametrize(("archive", "name", "case"), CASES)
def test_a_saved_config_has_its_id_and_scores_as_it_did(unpacked, archive, name, case, tmp_path):
    skip_without_extra(case)
    config = unpacked / archive / f"{name}.yaml"
    (sweep,) = compose(Arguments(()), str(config), None)
    prepared = prepare(sweep, Arguments(()))
    assert [candidate.id for candidate in prepared.preview] == [case["id"]]
    if not prepared.folds.pooled:
        with threadpool_limits(1):
            results = engine_results(prepared)[case["id"]]
        scores = [result.scores[prepared.workspace.metrics[0].name] for result in results]
        # A network's single precision rounds differently from one processor to the next.
        pinned = pytest.approx(case["scores"], rel=0.05 if "epochs" in str(case) else 1e-6)
        assert scores == pinned or is_touched_by_a_fix(config, tmp_path)


def is_touched_by_a_fix(config, folder):
    """The archive holds no run folders, so a new one stands in, under the config's format."""
    keys = {"refit": False, "report": False, "progress": False, "executor__workers": 1}
    run = runner.reproduce(config, output_dir=folder / "run", **keys).run
    run.manifest["format"] = read_yaml(config)["format"]
    return bool(fixes_of_candidates(run, [run.candidate()]))


@pytest.mark.parametrize(("archive", "name", "case"), CASES)
def test_a_saved_model_predicts_as_it_did_and_is_saved_by_public_names(
    unpacked, archive, name, case, tmp_path
):
    skip_without_extra(case)
    model = joblib.load(unpacked / archive / f"{name}.joblib")
    assert_same_answers(model, case)
    (tmp_path / "again").write_bytes(names.pickled(model))
    with (tmp_path / "again").open("rb") as file:
        reader = Recording(file)
        reader.modules = set()
        assert_same_answers(reader.load(), case)
    assert not [module for module in reader.modules if module.startswith("runner")]


NEW_DEFAULTS = {"model=lasso", "model=elastic_net", "model=svm", "model=linear_svm"}
"""For a numeric target, these options are defined otherwise than in format 1."""


def test_the_same_overrides_give_the_same_ids(unpacked, monkeypatch):
    monkeypatch.chdir(unpacked / ARCHIVES[-1].name)
    pinned = json.loads((unpacked / ARCHIVES[-1].name / "cases.json").read_text())
    by_option = {name.rpartition("-")[0]: (name, case) for name, case in pinned.items()}
    renewed = {name: case for name, case in pinned.items() if NEW_DEFAULTS & set(case["overrides"])}
    for name, case in (dict(by_option.values()) | renewed).items():
        (sweep,) = compose(Arguments(tuple(case["overrides"])), None, None)
        space = Space(sweep, task_of(case))
        (candidate,) = space.grid()
        changed = case["kind"] == "regression" and bool(NEW_DEFAULTS & set(case["overrides"]))
        assert (candidate.id != case["id"]) == changed, name


def task_of(case):
    given = dict(line.partition("=")[::2] for line in case["overrides"])
    return given.get("dataset.task", "clustering")


@pytest.mark.parametrize("name", names.table())
def test_every_name_leads_to_its_home(name):
    row = names.table()[name]
    module, _, attribute = row.home.rpartition(".")
    found = getattr(pytest.importorskip(module, exc_type=ModuleNotFoundError), attribute)
    assert pkgutil.resolve_name(":".join(name.rsplit(".", 1))) is found
    assert not found.__module__.startswith("runner") or found.__module__ == module


def test_packaged_options_use_public_names():
    for file in PACKAGED.glob("*/*.yaml"):
        for name in re.findall(r"\brunner\.[\w.]+", file.read_text("utf-8")):
            assert names.table()[name].public == name, file
