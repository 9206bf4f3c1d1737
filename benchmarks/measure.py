"""Time whole processes, and watch their memory."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
RUNNER = [sys.executable, "-m", "runner"]
BARE = ["holdout=0", "refit=false", "report=false"]
"""The peers do none of this work."""


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    """The peak of all its processes together, with shared pages counted once."""


def measure(command, watch_memory=False, allowed=(0,)) -> Measured:
    WORK.mkdir(exist_ok=True)
    peak, ended = [0], threading.Event()
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=WORK,
            env={**os.environ, "PYTHONPATH": str(HERE)},
            stdout=output,
            stderr=output,
        )
        if watch_memory:
            threading.Thread(target=_watch, args=(process.pid, peak, ended), daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        if status not in allowed:
            output.seek(0)
            raise RuntimeError(f"{command} ended with status {status}:\n{output.read()[-3000:]}")
    return Measured(seconds, peak[0] / 2**20)


def _watch(pid, peak, ended):
    while not ended.wait(0.4):
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            found = [p.memory_full_info() for p in (root, *root.children(recursive=True))]
            peak[0] = max(peak[0], sum(getattr(info, "pss", info.uss) for info in found))


def run_sweep(name, overrides, **options) -> tuple[Measured, Path]:
    """`runner -m`, into a new folder under WORK."""
    folder = WORK / "runs" / name
    shutil.rmtree(folder, ignore_errors=True)
    return measure([*RUNNER, "-m", *overrides, f"output_dir={folder}"], **options), folder


def median_seconds(runs) -> float:
    return statistics.median(run.seconds for run in runs)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def print_checks(checks: dict[str, bool]) -> bool:
    """Whether all of them passed."""
    for check, passed in checks.items():
        print("ok    " if passed else "FAILED", check)
    print()
    return all(checks.values())
