"""Time the five workloads beside the peers, and fail if the scores disagree.

    python benchmarks/sweeps.py [WORKLOAD ...] [--peers grid-2,dask-ml] [--rounds 3]

Rounds are interleaved. After the first, only the peers close to the fastest run again.
"""

import argparse
import json
import shutil
import sys
from collections import defaultdict

from measure import BARE, HERE, WORK, measure, median_seconds, run_sweep, verdict
from pipelines import candidates
from workloads import WORKLOADS, name_of

import runner

PEERS = ["grid-2", "grid-2-memory", "dask-ml", "hydra", "grid-1", "grid-1-memory", "pycaret"]
PYCARET = HERE.parent / ".venv-pycaret" / "bin" / "python"
CLOSE = 1.2
TOLERANCE = defaultdict(lambda: 1e-3, pycaret=0.05)
"""Relative. Thread counts move ties; and PyCaret's older scikit-learn grows other trees."""


def ours(workload, overrides=None):
    measured, folder = run_sweep(
        workload.name, [*(overrides or workload.overrides()), *BARE], watch_memory=True
    )
    run = runner.load(folder)
    means = run.results.set_index("id")[workload.metric]
    with run.store() as store:
        return measured, {name_of(c.settings): means[c.id] for c in store.candidates()}


def lightgbm(workload):
    sweep = {key.replace("max_iter", "n_estimators"): v for key, v in workload.sweep.items()}
    overrides = [
        word.replace("gradient_boosting", "lightgbm") for word in workload.overrides(sweep)
    ]
    return ours(workload, overrides=overrides)


def theirs(workload, peer):
    folder = WORK / "scores"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    if peer == "hydra":
        jobs = f"+candidate=range(0,{len(candidates(workload))})"
        command = [sys.executable, HERE / "peer_hydra.py", "-m", f"+workload={workload.name}", jobs]
        command += [f"+scores={folder}", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
        command += [f"hydra.sweep.dir={folder}"]
    elif peer == "pycaret":
        command = [PYCARET, HERE / "peer_pycaret.py", folder / "all.json"]
    else:
        command = [
            sys.executable,
            HERE / "peer_search.py",
            workload.name,
            peer,
            folder / "all.json",
        ]
    measured = measure(command, watch_memory=True)
    files = (json.loads(file.read_text()) for file in folder.glob("*.json"))
    return measured, {name: score for found in files for name, score in found.items()}


def serves(peer, workload):
    """dask-ml's search takes no samplers. PyCaret sweeps models, and nothing else of these."""
    if peer == "pycaret":
        return workload.name == "models"
    return not (peer == "dask-ml" and "resampling" in workload.sweep)


def contest(workload, peers, rounds):
    """Each contestant's measurements and scores."""
    workload.write(workload.fetch())
    entries = {"runner": ours} | (
        {"runner, lightgbm": lightgbm} if workload.name == "boost" else {}
    )
    runs, scores = defaultdict(list), {}
    peers = [peer for peer in peers if serves(peer, workload)]
    for _ in range(rounds):
        for name in [*entries, *peers]:
            measured, scores[name] = (
                entries[name](workload) if name in entries else theirs(workload, name)
            )
            runs[name].append(measured)
            print(
                f"  {workload.name}, {name}: {measured.seconds:.1f} s", file=sys.stderr, flush=True
            )
        fastest = min((median_seconds(runs[peer]) for peer in peers), default=0)
        peers = [p for p in peers if p == "pycaret" or median_seconds(runs[p]) <= CLOSE * fastest]
    return runs, scores


def report(workload, runs, scores) -> bool:
    """Whether all scores agree."""
    own, agree = median_seconds(runs["runner"]), True
    print(f"\n{workload.name:<18} runs  seconds  ratio  peak MB  largest score difference")
    for name, measured in runs.items():
        seconds, memory = median_seconds(measured), max(run.megabytes for run in measured)
        line = f"{name:<18}{len(measured):>5}{seconds:>9.1f}{seconds / own:>7.1f}{memory:>9.0f}"
        if name in PEERS:
            worst = max(abs(scores[name][key] / own - 1) for key, own in scores["runner"].items())
            agree &= worst <= TOLERANCE[name]
            line += f"  {worst:.1e}{'' if worst <= TOLERANCE[name] else ' DISAGREES'}"
        print(line)
    if runs.keys() & set(PEERS):
        print("\n".join(targets(workload, runs, scores)), flush=True)
    return agree


def targets(workload, runs, scores):
    times = {name: median_seconds(measured) for name, measured in runs.items()}
    fastest = min(times.keys() & set(PEERS), key=times.get)
    ratio, goal = times[fastest] / times["runner"], workload.goal
    yield f"{ratio:.1f}x {fastest}, the fastest peer; target {goal}x {verdict(ratio >= goal)}"
    if "pycaret" in times:
        ratio = times["pycaret"] / times["runner"]
        yield f"{ratio:.1f}x pycaret; target 2x {verdict(ratio >= 2)}"
    if "runner, lightgbm" in times:
        ratio = times[fastest] / times["runner, lightgbm"]
        light, plain = (min(scores[name].values()) for name in ("runner, lightgbm", "runner"))
        met = verdict(ratio >= 5 and light <= plain)
        yield f"{ratio:.1f}x with lightgbm, RMSE {light:.1f} against {plain:.1f}; target 5x {met}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--peers", default=",".join(PEERS))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    peers = list(filter(None, args.peers.split(",")))
    if "pycaret" in peers and not PYCARET.exists():
        print(f"pycaret is left out: there is no {PYCARET}. `make bench` sets it up.")
        peers.remove("pycaret")
    agreed = [
        report(WORKLOADS[name], *contest(WORKLOADS[name], peers, args.rounds))
        for name in args.workloads
    ]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
