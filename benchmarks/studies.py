"""How often a study of pure noise shows a difference, and whether a real one is found.

Each study sweeps logistic regression (1 setting), k-nearest neighbours (10) and a tree (40) over
its tables, with `runner.run`, and is judged by `runner.compare(study, by="model")`.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import runner
from runner.stats.comparison.datasets import Ranking, rank_over

GRIDS = (
    "model=logistic,knn,tree",
    "model.n_neighbors=range(1,40,4)",
    "model.max_depth=range(1,9)",
    "model.min_samples_leaf=1,3,5,10,20",
)
BARE = (
    *("dataset.target=y", "metrics=[]", "imputer=none", "scaler=none", "holdout=0"),
    *("refit=false", "report=false", "executor.workers=1"),
)


def make_study(folder: Path, seed: int, tables: int, signal: float, grids=GRIDS):
    """The signal is a product of two columns, which logistic regression can't see."""
    random, files = np.random.default_rng(seed), []
    for number in range(tables):
        table = pd.DataFrame(random.normal(size=(120, 5))).add_prefix("x")
        value = signal * table["x0"] * table["x1"] + random.normal(size=len(table))
        files.append(folder / f"table{number}.csv")
        table.assign(y=value > value.median()).to_csv(files[-1], index=False)
    paths = f"dataset.path={','.join(map(str, files))}"
    return runner.run(paths, *grids, *BARE, output_dir=folder / "study", progress=False)


def claims(ranking: Ranking, scores: pd.DataFrame) -> dict[str, float]:
    friedman = bool(ranking.friedman and ranking.friedman["p"] < 0.05)
    pair = not ranking.different.empty
    return {"Friedman": friedman, "a pair": pair, "either": friedman or pair, **scores.mean(axis=1)}


def judge(study) -> dict[str, dict[str, float]]:
    """What compare says, and what ranking each method's best raw score would."""
    found = runner.compare(study, by="model", pivot="dataset")
    raw = study.results.pivot_table("roc_auc", "model", "run", "max")
    return {
        "compare": claims(found.ranking, found.pivot.means.T),
        "best raw score": claims(rank_over(raw), raw),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=int, default=100, help="studies of pure noise")
    parser.add_argument("--real", type=int, default=10, help="studies with a real difference")
    parser.add_argument("--tables", type=int, default=8, help="data sets in a study")
    args = parser.parse_args()
    rows = []
    for labels, signal, count in (("noise", 0, args.noise), ("real", 3, args.real)):
        for seed in range(count):
            with tempfile.TemporaryDirectory() as folder:
                judged = judge(make_study(Path(folder), seed, args.tables, signal))
            rows += [{"labels": labels, "ranked by": k, **found} for k, found in judged.items()]
    print("The share of studies that show a difference, and each method's mean AUC:")
    print(pd.DataFrame(rows).groupby(["labels", "ranked by"]).mean().round(3).to_string())


if __name__ == "__main__":
    main()
