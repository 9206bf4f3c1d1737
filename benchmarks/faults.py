"""Kill a real sweep at random moments. Each time, resuming must give the uninterrupted scores."""

import random
import shutil
import subprocess
import sys
import time

from measure import RUNNER, WORK, measure, run_sweep

import runner

SWEEP = [
    "dataset=breast_cancer",
    "model=logistic,random_forest,knn",
    "model.C=0.1,1",
    "model.n_estimators=20,40",
    "model.n_neighbors=3,9",
    "resampling=none,smote",
    "report=false",
]


def killed_and_resumed(delay):
    """The delay counts from the moment that the run's folder has its manifest."""
    folder = WORK / "runs" / "killed"
    shutil.rmtree(folder, ignore_errors=True)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*RUNNER, "-m", *SWEEP, f"output_dir={folder}"], **quiet)
    while not (folder / "manifest.json").exists():
        time.sleep(0.002)
    time.sleep(delay)
    process.kill()
    process.wait()
    try:
        stored = len(runner.load(folder).scores)
    except runner.RunnerError:
        stored = 0
    measure([*RUNNER, "resume", folder])
    return stored, runner.load(folder)


def main(kills=20):
    _, folder = run_sweep("whole", SWEEP)
    whole = runner.load(folder)
    begun, ended = ((folder / name).stat().st_mtime for name in ("manifest.json", "summary.json"))
    moments, wrong = random.Random(0), 0
    for _ in range(kills):
        delay = moments.uniform(0, ended - begun)
        stored, run = killed_and_resumed(delay)
        same = (
            run.scores.equals(whole.scores) and run.summary["holdout"] == whole.summary["holdout"]
        )
        wrong += not same
        print(f"killed after {delay:.2f} s, {stored} scores in: {'equal' if same else 'DIFFERENT'}")
    print(f"{kills - wrong} of {kills} resumed runs equal the uninterrupted one.")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
