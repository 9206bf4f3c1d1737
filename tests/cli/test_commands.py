import os
import pty
import subprocess
import sys

import pytest

from runner.cli.main import COMMANDS, main
from tests.probes import allow_fits, write_options
from tests.sweeps import ENVIRONMENT, command, mixed_table


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(words):
        status = main(words.split() if isinstance(words, str) else words)
        return status, *capsys.readouterr()

    return call


def test_tables_go_to_standard_output_and_notices_to_standard_error(tmp_path):
    done = command("-m", "dataset=wine", "model=knn,baseline", "report=false", cwd=tmp_path)
    assert done.returncode == 0
    header, _, first, second = done.stdout.strip().splitlines()[:4]
    assert header.split()[:4] == ["rank", "id", "model", "roc_auc"]
    assert (first.split()[2], second.split()[2:4]) == ("knn", ["baseline", "0.5000"])
    assert (tmp_path / done.stdout.split()[-1] / "results.csv").is_file()
    assert "10/10 folds scored, leader roc_auc" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


def test_a_terminal_gets_a_bar_with_the_time_left_and_the_leader(tmp_path):
    ours, theirs = pty.openpty()
    words = "-m --config-dir conf dataset=diabetes model=probe model.alpha=1,2 report=false "
    words += "refit=false model.log=fits model.pause=0.25"  # the bar changes at most every 0.2 s
    write_options(tmp_path / "conf")
    allow_fits(tmp_path / "fits", 4)
    environment = {**ENVIRONMENT, "TERM": "xterm", "COLUMNS": "120"}
    process = subprocess.Popen(
        [sys.executable, "-m", "runner", *words.split()],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=theirs,
    )
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            shown += terminal.read(4096)
            if b" left, leader rmse" in shown:
                allow_fits(tmp_path / "fits", None)
    assert process.wait() == 0
    assert all(part in shown.decode() for part in ("━", " left, leader rmse", "/10"))


def test_a_failed_candidate_gives_status_1_and_everything_else(cli, tmp_path):
    status, out, _ = cli("-m dataset=iris model=logistic model.C=1,-1 report=false output_dir=r")
    assert status == 1
    assert "The 'C' parameter of LogisticRegression must be" in out
    assert (tmp_path / "r" / "model.joblib").is_file()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("dataset=iris model=lasso", "model=lasso serves regression"),
        ("dataset=diabetes metric=f1", "metric=f1 does not serve regression"),
        ("dataset=diabetes resampling=smote", "serves classification"),
        ("dataset=iris model=svm metric=log_loss", "calibration=sigmoid"),
        ("dataset=iris metric=cost", "two classes"),
        ("metric=cost", "costs.false_positive"),
        ("dataset.path=t.csv dataset.target=z", '"z"'),
        ("dataset.path=t.csv dataset.target=y scaler.columns=[sise]", 'Did you mean "size"'),
        ("dataset.path=t.csv dataset.target=y scaler.columns=[shop]", "which is categorical"),
        ("dataset.path=t.csv dataset.target=y imputer=none model=knn", '"size" has some'),
        ("dataset.path=t.csv dataset.target=y validation.folds=50", 'class "churn" has'),
        ("dataset.path=missing.csv dataset.target=y", "missing.csv"),
        ("validation.folds=1", "validation.folds must be"),
        ("executor.workers=0", "executor.workers must be"),
        ("--config-dir nowhere", "does not exist"),
        ("plna model=knn", 'Did you mean "plan"'),
        ("list modle", 'Did you mean "model"'),
        ("reproduce nowhere", "is not a run"),
        ("resume .", "is not a run"),
    ],
)
def test_a_mistake_gives_status_2_before_any_folder_is_made(cli, tmp_path, words, message):
    mixed_table("binary").to_csv("t.csv", index=False)
    status, out, err = cli(words)
    assert (status, out) == (2, "")
    assert err.startswith("error: ")
    assert message in err
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_reproduce_says_whether_the_scores_match(cli):
    cli("dataset=iris model=knn report=false output_dir=r")
    status, out, _ = cli("reproduce r")
    assert (status, out.splitlines()[-1]) == (0, "Reproduced: all 5 fold scores match those of r.")
    status, out, _ = cli("reproduce r model.n_neighbors=9")
    assert status == 1
    assert "model.n_neighbors from 5 to 9" in out


def test_plan_lists_candidates_and_fits_nothing(cli, tmp_path):
    status, out, _ = cli("plan dataset=iris model=knn,lasso model.n_neighbors=1,2,3")
    assert status == 0
    assert "model=lasso serves regression" in out
    assert "4 candidates (1 skipped) on 5 folds" in out
    assert not list(tmp_path.iterdir())


def test_cfg_job_prints_the_config_without_reading_the_data(cli):
    status, out, _ = cli("--cfg job dataset.path=absent.csv model=ridge model.alpha=3")
    assert status == 0
    assert "  alpha: 3\n" in out


def test_list_shows_tasks_and_parameters(cli):
    assert "random_forest*" in cli("list")[1]
    assert "n_neighbors=5" in cli("list model")[1]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_an_example(cli, name):
    status, out, _ = cli([name, "--help"])
    assert status == 0
    assert "example" in out


@pytest.mark.parametrize("words", [["--help"], ["list"], ["list", "model"], ["plan", "--help"]])
def test_help_and_list_import_no_heavy_library(words):
    code = f"import sys; from runner.cli.main import main; main({words}); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "runner.errors" in loaded
    assert not {"numpy", "pandas", "sklearn", "hydra", "matplotlib"} & set(loaded)
