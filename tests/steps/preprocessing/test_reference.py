"""Agreement with R on Ames, and the design's example experiment."""

import json

import numpy as np
import pandas as pd
import pytest

import runner
from tests.pipelines import prepared
from tests.sweeps import mixed_table, sweep


def ames(shared):
    return {
        "path": shared / "ames.csv",
        "target": "Sale_Price",
        "dataset.levels": str(shared / "ames_levels.json"),
        "validation": "predefined",
        "validation.path": shared / "ames_split.csv",
    }


def test_nzv_flags_carets_columns(shared):
    setup = prepared(ames(shared), "filter=nzv", "model=knn")
    rows = setup.dataset.frame.iloc[setup.folds.holdout.train]
    pipeline = setup.workspace.registry.pipeline(setup.candidates.grid[0]).fit(
        rows, rows["Sale_Price"]
    )
    expected = pd.read_csv(shared / "ames_nzv.csv")["column"]
    assert sorted(pipeline["filter"].removed_) == sorted(expected)
    assert len(expected) == 21


def test_the_knn_recipe_gives_carets_scores(shared, tmp_path):
    metrics = "metrics=[mae,squared_correlation]"
    run = sweep(tmp_path / "r", "+experiment=knn_recipe", ames(shared), metrics, refit=False)
    ours = run.results.set_index("model.n_neighbors").sort_index()
    theirs = pd.read_csv(shared / "ames_knn_recipe.csv")
    for name, column in {"rmse": "RMSE", "mae": "MAE", "squared_correlation": "Rsquared"}.items():
        np.testing.assert_allclose(ours[name], theirs[column], rtol=1e-3)
    assert ours["rmse"].idxmin() in (9, 10)


@pytest.mark.parametrize("task", ["regression", "binary"])
def test_the_knn_recipe_runs_on_any_table(task, tmp_path):
    run = sweep(tmp_path / "r", "+experiment=knn_recipe", mixed_table(task), target="y")
    assert run.results["status"].tolist() == ["ok"] * 24


def test_an_experiment_file_holds_a_whole_recipe(tmp_path):
    random = np.random.default_rng(0)
    area = random.uniform(500, 4500, 200).round()
    pd.DataFrame(
        {
            "Living Area": np.where(np.arange(200) % 17, area, np.nan),
            "Year Built": random.integers(1880, 2010, 200),
            "Quality": random.choice(["Poor", "Fair", "Good"], 200),
            "Garage Type": random.choice(["Attached", "Detached", None], 200),
            "Garage Cars": random.choice([1, 2, 3, np.nan], 200),
            "Pool": [1] + [0] * 199,
            "Sale Price": area * random.uniform(80, 120, 200),
        }
    ).to_csv(tmp_path / "houses.csv", index=False)
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment" / "houses.yaml").write_text(f"""\
# @package _global_
defaults:
  - override /model: ridge
  - override /target_transform: log
dataset:
  path: {tmp_path / "houses.csv"}
  target: Sale Price
  query: "`Living Area` < 4000"
  levels: [{{column: Quality, order: [Poor, Fair, Good]}}]
filter: [nzv]
imputer:
  - {{use: constant, columns: {{matches: "^Garage"}}}}
  - {{use: median}}
features:
  - {{use: bin, columns: [Year Built], edges: [1900, 1950, 2000]}}
hydra:
  sweeper:
    params:
      model.alpha: 0.1,1,10
""")
    run = sweep(tmp_path / "r", "+experiment=houses", config_dir=tmp_path)
    assert run.results["status"].tolist() == ["ok"] * 3
    design = runner.export(run, "data").drop(columns=["row", "part", "Sale Price"])
    assert [name for name in design if name.startswith(("Year", "Garage T"))] == [
        *("Garage Type_Attached", "Garage Type_Detached", "Garage Type_missing"),
        *("Year Built_<1900", "Year Built_[1900, 1950)", "Year Built_[1950, 2000)"),
        "Year Built_>=2000",
    ]
    summary = json.loads((run.folder / "summary.json").read_text())
    assert summary["winner"]["removed"] == {"filter": ["Pool"]}
