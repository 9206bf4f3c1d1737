"""What users read in the terminal, word for word.

After a change that is meant, run these with UPDATE_SNAPSHOTS=1 and read the difference.
"""

import contextlib
import io
import os
import re
import shlex
from pathlib import Path

import pytest

from runner.cli.main import main
from tests.sweeps import mixed_table

SNAPSHOTS = Path(__file__).parent / "snapshots"
CHURN = "dataset.path=churn.csv dataset.target=y"
PRICES = "dataset.path=prices.csv dataset.target=y"
SESSIONS = {
    "help": ["--help", "predict --help", "list", "list resampling"],
    "classification": [
        f"plan {CHURN} model=logistic,knn,lasso model.C=0.01,1 resampling=none,smote",
        f"-m {CHURN} model=logistic,baseline,lasso output_dir=a",
        "resume a model.C=0.001,0.1 report=false",
        "reproduce a output_dir=b",
        "compare a b --top 3",
        "compare a --by model --metric brier --format markdown",
        "predict a new.csv --keep colour",
        "export a folds -o folds.csv",
    ],
    "regression": [
        f"-m {PRICES} model=ridge,baseline diagnostics=vif report=false output_dir=c",
        "report c",
        "diagnose c output_dir=d report=false",
    ],
    "threshold": [f"{CHURN} model=logistic threshold=tuned metric=f1 report=false output_dir=e"],
    "clustering": ["-m dataset=iris model=kmeans model.n_clusters=2,3 output_dir=f"],
    "several_runs": [
        "-m dataset=iris,wine model=knn,baseline report=false output_dir=g",
        "compare g",
        "predict g new.csv",
    ],
    "profile": [f"profile {PRICES} report=false output_dir=h"],
    "diagnose": [
        f"diagnose {PRICES} 'formula=y ~ size + s(share) + colour' report=false output_dir=i",
        f"diagnose {CHURN} 'formula=[y ~ share, y ~ share + colour]' report=false output_dir=j",
        "diagnose dataset=grunfeld 'formula=invest ~ value' mixed.group=firm report=false "
        "output_dir=k",
    ],
    "hypothesis": [
        f"hypothesis {PRICES} test=anova test.by=colour report=false output_dir=l",
        f"hypothesis {CHURN} test=welch test.value=share test.by=y report=false output_dir=m",
    ],
    "mistakes": [
        "modle=ridge",
        "model=rigde",
        "model=ridge,lasso",
        "model=logistic model.c=1",
        "seed=-1",
        "validation.folds=1",
        "validation.shuffle=maybe",
        "search=race search.alpha=2",
        "executor.workers=0",
        "metric=rmse",
        "dataset=iris metric=cost",
        "selector=f_test selector.k=0",
        "dataset=iris resampling=smote resampling.k_neighbors=40",
        "dataset.path=churn.csv dataset.target=z",
        "dataset.path=absent.csv dataset.target=y",
        f"{CHURN} scaler.columns=[sise]",
        "compare nowhere",
    ],
}


def steady(text):
    """Without what depends on the clock: progress lines, and the last column if it is seconds."""
    text = re.sub(r"(?m)^[\d,]+/[\d,]+ folds scored.*\n", "", text)
    return re.sub(r"(?m)^.* fit_seconds.*\n(?:.+\n)+", without_seconds, text)


def without_seconds(table):
    rows = table[0].splitlines()
    end = rows[0].index("fit_seconds")
    return "".join(f"{row[:end].rstrip()}\n" for row in rows)


def transcript(line):
    printed, noticed = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(noticed):
        status = main(shlex.split(line))
    notices = "".join(f"! {notice}\n" for notice in steady(noticed.getvalue()).splitlines())
    return f"$ runner {line}\n{notices}{steady(printed.getvalue())}[exit {status}]\n"


@pytest.mark.parametrize("name", SESSIONS)
def test_the_terminal_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr("runner.stats.comparison.standing.MUCH_CHEAPER", 0)  # it goes by the clock
    mixed_table("binary", 200).to_csv("churn.csv", index=False)
    mixed_table("regression", 200).to_csv("prices.csv", index=False)
    mixed_table("binary", 200, seed=1).head(4).to_csv("new.csv", index=False)
    shown = "\n".join(map(transcript, SESSIONS[name])).replace(f"{tmp_path}/", "")
    shown = re.sub(r"(\.\d{6})\d+", r"\1", shown)  # the last digits depend on the processor
    if os.environ.get("UPDATE_SNAPSHOTS"):
        (SNAPSHOTS / f"{name}.txt").write_text(shown, "utf-8")
    assert shown == (SNAPSHOTS / f"{name}.txt").read_text("utf-8")
