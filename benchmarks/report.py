"""The analysis and the report of the balance workload, as a multiple of the import time."""

import sys

from measure import RUNNER, measure, median_seconds, run_sweep, verdict
from workloads import WORKLOADS

MOST = 3


def main():
    workload = WORKLOADS["balance"]
    workload.write(workload.fetch())
    _, folder = run_sweep("report", [*workload.overrides(), "report=false"])
    commands = {
        "import": [sys.executable, "-c", "import sklearn.ensemble, pandas"],
        "runner report": [*RUNNER, "report", folder],
    }
    rounds = [[measure(command) for command in commands.values()] for _ in range(5)]
    imports, reports = map(median_seconds, zip(*rounds, strict=True))
    ratio = reports / imports
    print(f"import {imports:.2f} s; runner report {reports:.2f} s")
    print(f"{ratio:.2f} x import  under {MOST}: {verdict(ratio < MOST)}")


if __name__ == "__main__":
    main()
