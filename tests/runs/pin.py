"""Pin a release: run every option once, and keep its config, model, id, scores and predictions.

    python -m tests.runs.pin

writes `pinned/options-N.tar.xz` for the current format. Run it once, as that format is released.
"""

import contextlib
import json
import shutil
import tarfile
import tempfile
import warnings
from functools import cache
from pathlib import Path

import numpy as np

import runner
from runner.spec import FORMAT
from tests.examples import VARIANTS, every_kind, example, step_options

PINNED = Path(__file__).parent / "pinned"
KINDS = ("regression", "binary", "multiclass")
SMALL = {"n_estimators": 3, "max_iter": 5, "epochs": 2, "k": 1, "cv": 2, "units": 3, "filters": 2}
INNER = ["model=logistic", "encoder=target", "threshold=tuned"]
"""These steps keep the run's splitter and its metric in the saved model."""
PLAIN = "dataset.drop=[day]"
COSTS = ["costs.false_positive=1", "costs.false_negative=3"]
VALIDATIONS = {
    "bootstrap": ["validation.repeats=2", PLAIN],
    "group": ["validation.folds=2", "dataset.group=shop_number", PLAIN],
    "loo": ["metric=accuracy", "dataset.query=share < 0.25", PLAIN],
    "predefined": ["validation.path=folds.csv", PLAIN],
    "spatial": ["validation.folds=2", "dataset.coordinates=[share,north]", PLAIN],
    "split": [PLAIN],
    "time_series": ["validation.folds=2", "dataset.time=day"],
}
OTHERS = {
    "weights": ["model=glm", "dataset.weight=north", PLAIN],
    "dates_and_text": ["model=logistic", "dataset.types=[{column:remark,type:text}]"],
    "own_columns": ["model=logistic", "scaler.columns={matches:^s}", "encoder.columns=[shop]"],
    "dropped_rows": ["model=logistic", "outliers=iqr", "outliers.action=drop", PLAIN],
    "inner_models": ["model=voting", "model.estimators=[glm,gam,lda]", PLAIN],
    "formula_functions": [
        "model=logistic",
        "features=formula",
        "features.formula=~ poly(share, 2) + scale(size) + C(count) + I(age**2) + cr(north, df=3)",
        PLAIN,
    ],
}


def table(kind):
    frame = every_kind(kind)
    north = np.random.default_rng(1).uniform(0.5, 2, len(frame)).round(2)
    return frame.assign(north=north, shop_number=np.arange(len(frame)) % 15)


@cache
def new_rows(kind):
    """Rows that the models have seen, and rows with a new level and values out of range."""
    rows = table(kind).drop(columns="y").head(12)
    rows.loc[6:, "shop"], rows.loc[6:, "share"] = "never seen", [np.nan, -3, 0, 1, 9, 0.5]
    return rows


def answers(model, rows):
    """What a saved model says of the rows. A clustering may know only the rows it was given."""
    if not getattr(model[-1], "places_new_rows", True):
        return {"labels": model[-1].labels_.tolist()}
    methods = [m for m in ("predict", "predict_proba", "decision_function") if hasattr(model, m)]
    return {method: getattr(model, method)(rows).tolist() for method in methods}


def cases():
    """Each case's name, kind of table and overrides. Those that can't run are left out later."""
    for entry in step_options():
        for kind in KINDS if entry.group in ("model", "resampling") else KINDS[:2]:
            model = "ridge" if kind == "regression" else "logistic"
            variants = [line.split(",")[-1] for line in VARIANTS.get(entry.group, ())]
            more = [line for line in variants if "=" in line]
            lines = example(entry.group, entry.option, model, *more)
            yield f"{entry.group}-{entry.option}-{kind}", kind, [*lines, "validation.folds=2"]
    for entry in runner.list("model").itertuples():
        if entry.tasks == "clustering":
            lines = [f"model={entry.option}", "dataset.columns=[size,share,age]"]
            yield f"clustering-{entry.option}", "multiclass", [*lines, "metric=adjusted_rand"]
    for name, lines in VALIDATIONS.items():
        yield f"validation-{name}", "binary", [*INNER, f"validation={name}", *lines]
    for entry in runner.list("metric").itertuples():
        kind, lines = {
            "classification": ("binary", [*INNER, *COSTS, "validation.folds=2"]),
            "regression": ("regression", ["model=knn", "validation.folds=2"]),
            "clustering": ("multiclass", ["model=kmeans"]),
        }.get(entry.tasks, (None, []))
        if entry.option == "precision":  # tuned for it, a threshold calls no row positive
            lines = ["model=logistic"]
        if kind:
            yield f"metric-{entry.option}", kind, [*lines, f"metric={entry.option}", PLAIN]
    for name, lines in OTHERS.items():
        yield f"other-{name}", "binary", [*lines, "validation.folds=2"]


def pin(name, kind, lines):
    """Runs in the archive's folder. Gives None for an option that doesn't serve this table."""
    lines = [*lines, f"dataset.path={kind}.parquet", "dataset.target=y", "holdout=0"]
    if not name.startswith("clustering") and "model=kmeans" not in lines:
        lines.append(f"dataset.task={'regression' if kind == 'regression' else 'classification'}")
    group = name.partition("-")[0]
    try:
        runner.plan(lines)
    except runner.RunnerError as error:
        print(f"left out {name}: {str(error).splitlines()[0]}")
        return None
    for parameter, value in SMALL.items():
        with contextlib.suppress(runner.RunnerError):
            if not any(line.startswith(f"{group}.{parameter}=") for line in lines):
                runner.plan(smaller := [*lines, f"{group}.{parameter}={value}"])
                lines = smaller
    run = runner.run(lines, output_dir=f"runs/{name}", report=False, progress=False)
    if not (run.folder / "model.joblib").exists():
        print(f"left out {name}: {run.results['note'][0]}")
        return None
    shutil.copy(run.folder / "model.joblib", f"{name}.joblib")
    config = (run.folder / "best.yaml").read_text("utf-8").replace(f"{Path.cwd()}/", "")
    Path(f"{name}.yaml").write_text(config, "utf-8")
    return {
        "kind": kind,
        "overrides": lines,
        "id": run.summary["best"],
        "scores": run.scores[run.summary["metric"]].tolist(),
        "answers": answers(run.model, new_rows(kind)),
    }


def main():
    archive = PINNED / f"options-{FORMAT}.tar.xz"
    assert not archive.exists(), f"{archive} is what users have: never make it again"
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for kind in KINDS:
            table(kind).to_parquet(f"{kind}.parquet")
        folds = "".join(f"{row},train,{1 + row % 2}\n" for row in range(150))
        Path("folds.csv").write_text(f"row,part,repeat1\n{folds}")
        found = {name: pin(name, kind, lines) for name, kind, lines in cases()}
        found = {name: case for name, case in found.items() if case}
        Path("cases.json").write_text(json.dumps(found))
        shutil.rmtree("runs")
        with tarfile.open(archive, "w:xz", preset=9) as packed:
            for file in sorted(Path().iterdir(), key=lambda file: (file.suffix, file.name)):
                packed.add(file)
    print(f"{len(found)} cases in {archive}")


if __name__ == "__main__":
    main()
