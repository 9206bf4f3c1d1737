"""A study's table and page, and the commands that read a study."""

import io
import json
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote

import pandas as pd
import pytest

import runner
from runner.cli.main import main
from tests.sweeps import ENVIRONMENT, mixed_table, sweep

ODD = "=<b>R&D $5_%.csv"
METHODS = ["logistic + none", "logistic + oversample", "baseline + none", "baseline + oversample"]
PIVOT = ["--by", "model,resampling", "--pivot", "dataset"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    for seed, name in enumerate([ODD, "b.csv"]):
        mixed_table("binary", seed=seed).to_csv(root / name, index=False)
    words = "model=logistic,baseline resampling=none,oversample seed=0,1 dataset.target=y"
    paths = f"dataset.path={root / ODD},{root / 'b.csv'}"
    return sweep(root / "s", paths, words.split(), "refit=false", "executor.workers=1")


@pytest.fixture
def printed(study, capsys):
    def compare(form):
        assert main(["compare", str(study.folder), *PIVOT, "--format", form]) == 0
        return capsys.readouterr()

    return compare


def test_csv_and_json_hold_the_means_and_spreads_over_seeds(study, printed):
    out, err = printed("csv")
    table = pd.read_csv(io.StringIO(out))
    assert list(table) == ["dataset", *(m + end for m in METHODS for end in ("", "_std"))]
    assert table["dataset"].tolist() == [f"'{ODD}", "b.csv"]
    results = study.results
    for (model, resampling), own in results.groupby(["model", "resampling"]):
        scores = own.groupby("dataset.path", sort=False)["roc_auc"]
        assert table[f"{model} + {resampling}"].tolist() == pytest.approx(scores.mean().tolist())
        assert table[f"{model} + {resampling}_std"].tolist() == pytest.approx(scores.std().tolist())
    assert "with 2, no pair can reach p < 0.05. That takes at least 8 for 4 methods" in err
    assert [row["dataset"] for row in json.loads(printed("json").out)] == [ODD, "b.csv"]


def test_the_best_and_its_ties_are_bold_above_the_mean_ranks(printed):
    *_, first, _, ranks = (
        [c.strip() for c in r.split("|")[1:-1]] for r in printed("markdown").out.splitlines()
    )
    assert first[0] == r"=\<b\>R\&D \$5\_%.csv" and first[3:] == ["0.5000 ± 0.0000"] * 2
    assert all(re.fullmatch(r"\*\*0\.\d{4} ± 0\.\d{4}\*\*", cell) for cell in first[1:3])
    assert ranks[0] == "mean rank" and ranks[3:] == ["3.50", "3.50"]
    latex = printed("latex").out
    assert latex.count(r"\textbf{") == 4 and "\\midrule\nmean rank" in latex
    assert r"=\textless{}b\textgreater{}R\&D \$5\_\%.csv" in latex and "±" not in latex
    assert printed("table").out.count("*0.") == 4


def test_top_keeps_the_best_methods_and_their_ranks_among_all(study):
    found = runner.compare(study, pivot="dataset", top=2)
    assert list(found.pivot.means) == METHODS[:2] and len(found.ranking.ranks) == 4
    with pytest.raises(runner.RunnerError, match="--pivot"):
        runner.compare(study, pivot="seed")


def test_an_unfinished_run_is_left_out_and_named(study, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "s")
    (folder / "3" / "summary.json").unlink()
    (folder / "3" / "store.sqlite").unlink()
    found = runner.compare(folder, pivot="dataset")
    assert found.pivot.spreads[METHODS[0]].isna().tolist() == [False, True]
    for notes in (found.notes, runner.compare(folder).notes):
        assert re.search(r"Unfinished runs are left out of the \w+: \S+s/3\.", " ".join(notes))


def test_other_costs_get_a_row_each_and_seeds_on_the_same_folds_are_averaged(tmp_path):
    words = "model=tree,baseline model.max_features=1 metric=cost costs.false_positive=1 seed=0,1"
    table = mixed_table("binary").assign(fold=[1, 2, 3] * 40)
    keys = {"target": "y", "holdout": 0, "refit": False, "validation": "time_series"}
    keys |= {"dataset__time": "day", "costs__false_negative": [1, 10], "executor__workers": 1}
    made = sweep(tmp_path, table.assign(day=range(120)), words.split(), **keys)
    assert len({run.manifest["folds_sha256"] for run in made.runs}) == 1
    found = runner.compare(made, pivot="dataset").table
    trees = made.results.query("model == 'tree'").groupby("costs.false_negative")["cost"]
    assert found["costs.false_negative"].tolist() == ["1", "10"]
    assert found["tree"].tolist() == pytest.approx(trees.mean().tolist())


def test_the_page_has_the_table_the_diagram_and_links_and_runs_no_code(study, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "s")
    (folder / "0").rename(folder / "a #1")
    script = "import runner, sys; runner.report('s'); sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=ENVIRONMENT, check=True)
    page = (folder / "report.html").read_text("utf-8")
    links = re.findall(r'<a href="\./([^"]+)"', page)
    assert len(links) == 4 and all((folder / unquote(link)).is_file() for link in links)
    assert page.count("<strong>0.") == 4 and "<b>" not in page and "Too few data sets" in page
    assert (folder / "figures" / "critical_difference.pdf").read_bytes().startswith(b"%PDF")
    assert METHODS[1] in (folder / "figures" / "critical_difference.svg").read_text("utf-8")


def test_load_and_export_stack_the_runs(study, tmp_path):
    loaded = runner.load(study.folder)
    assert len(loaded.scores) == 4 * 4 * 5 and list(loaded.results)[:3] == [
        "run",
        "dataset.path",
        "seed",
    ]
    runner.export(study.folder, "predictions", tmp_path / "all.parquet")
    rows = pd.read_parquet(tmp_path / "all.parquet").query("run == '3'")
    own = runner.export(study.runs[3], "predictions")
    assert rows["probability_churn"].tolist() == own["probability_churn"].tolist()
    assert set(rows["seed"]) == {1} and len(runner.export(study, "folds")) == 4 * 120


def test_predict_and_export_config_say_which_run_to_choose(study):
    choice = r"study of 4 runs[\s\S]*s/3  dataset.path=\S+b.csv seed=1"
    with pytest.raises(runner.RunnerError, match=choice):
        runner.predict(study.folder, mixed_table("binary"))
    with pytest.raises(runner.RunnerError, match=choice):
        runner.export(study, "config")


def test_reproduce_checks_every_run(study, tmp_path):
    again = runner.reproduce(study, output_dir=tmp_path / "again", progress=False)
    assert (again.matches, again.compared) == (True, 80) and again.run.varied == study.varied
    folder = shutil.copytree(study.folder, tmp_path / "edited")
    for name in "012":
        shutil.rmtree(folder / name)
    config = folder / "3" / "config.yaml"
    config.write_text(config.read_text("utf-8").replace("\nseed: 1", "\nseed: 5"), "utf-8")
    other = runner.reproduce(folder, output_dir=tmp_path / "other", progress=False)
    assert not other.matches and other.differences[0].startswith("in run 3, roc_auc differs")
