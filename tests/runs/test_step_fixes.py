"""Runs that the release made with faults in their steps: each is named, and scored again."""

import tarfile

import pytest

import runner
from runner.runs.fixes import fixes_of_candidates
from tests.runs.pin_fixes import ARCHIVE, RUNS

WORDS = {
    "bounds": "bounded near its range",
    "leaves": "leaf size",
    **dict.fromkeys(("unit", "margin", "parts"), "target's unit"),
    "encoder": "encoder=target",
    "formula": "keep=true",
    "rusboost": "rusboost",
    "pairs": "not for each pair",
    **dict.fromkeys(("labels", "weight"), "follows its label"),
    "alias": "alias",
}
EXTRAS = {"weight": "xgboost", "alias": "lightgbm"}


@pytest.mark.parametrize("name", RUNS)
def test_reproduce_names_the_fix_and_resume_scores_again(name, tmp_path, monkeypatch):
    pytest.importorskip(EXTRAS.get(name, "sklearn"))
    monkeypatch.chdir(tmp_path)
    with tarfile.open(ARCHIVE) as packed:
        packed.extractall(tmp_path, filter="data")
    old = runner.load(tmp_path / name)
    before, metric = old.scores.set_index("id"), old.summary["metric"]
    with old.store() as store:
        sound, faulty = store.candidates()
    assert list(fixes_of_candidates(old, [sound, faulty])) == [faulty.id]

    keys = {"progress": False, "executor__workers": 1}
    again = runner.reproduce(old, **keys)
    assert not again.matches and WORDS[name] in again.changes[0]

    after = runner.resume(old, **keys).scores.set_index("id")
    assert after.equals(again.run.scores.set_index("id"))
    assert after.loc[sound.id].equals(before.loc[sound.id])
    assert after[metric][faulty.id].tolist() != before[metric][faulty.id].tolist()
