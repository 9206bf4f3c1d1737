"""Quick commands, as multiples of the time to import scikit-learn and pandas."""

import sys
from collections import defaultdict

from measure import RUNNER, measure, median_seconds, run_sweep, verdict

PLAN = [
    "imputer=mean,median",
    "scaler=standard,minmax,robust,maxabs,none",
    "reducer=none,pca",
    "encoder=onehot,ordinal",
    "resampling=none,smote,oversample,undersample,class_weight",
    "model=logistic",
    "model.C=0.01,0.1,1,10,100",
]
COMMANDS = {
    "import": (lambda: measure([sys.executable, "-c", "import sklearn.ensemble, pandas"]), None),
    "--help": (lambda: measure([*RUNNER, "--help"]), 0.5),
    "list": (lambda: measure([*RUNNER, "list"]), 0.5),
    "plan, 1,000 candidates": (lambda: measure([*RUNNER, "plan", *PLAN]), 2),
    "one candidate on iris": (lambda: run_sweep("iris", ["dataset=iris", "report=false"])[0], 2),
}


def main():
    runs = defaultdict(list)
    for _ in range(5):
        for name, (command, _) in COMMANDS.items():
            runs[name].append(command())
    for name, (_, most) in COMMANDS.items():
        ratio = median_seconds(runs[name]) / median_seconds(runs["import"])
        target = f"  under {most}: {verdict(ratio < most)}" if most else ""
        print(f"{name:<24}{median_seconds(runs[name]):>6.2f} s{ratio:>6.2f} x import{target}")


if __name__ == "__main__":
    main()
