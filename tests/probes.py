"""Estimators that count their fits, or fail, wait or crash on demand."""

import math
import os
import signal
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.linear_model import Ridge

OPTIONS = {
    "model/probe": "_target_: tests.probes.Probe\n",
    "scaler/counted": "_target_: tests.probes.CountedShift\n",
}


def write_options(folder):
    for name, text in OPTIONS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.yaml").write_text(text)
    return folder


def tally(log, word):
    if log:
        with Path(log).open("a") as file:
            file.write(f"{word}\n")


def allow_fits(log, count):
    """Fits after the first `count` in the log wait until more are allowed. None allows all."""
    draft = Path(f"{log}.draft")
    draft.write_text(str(math.inf if count is None else count))
    draft.replace(f"{log}.allowed")


def await_turn(log, word):
    if log and (allowed := Path(f"{log}.allowed")).exists():
        place = Path(log).read_text().splitlines().index(word)
        wait_for(lambda: place < float(allowed.read_text()))


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def misbehave(mode, log):
    if mode == "raise":
        raise ValueError("asked to fail")
    if mode == "hang" or (mode == "slow" and Path(f"{log}.slow").exists()):
        time.sleep(600)
    if mode == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if mode == "killed" or (mode == "killed once" and Path(log).read_text().count(mode) == 1):
        os.kill(os.getpid(), signal.SIGKILL)
    if mode == "chatty":
        print("fitting", flush=True)
    if mode in ("short of memory", "killed for memory") and Path(f"{log}.short").exists():
        misbehave("memory" if mode == "short of memory" else "killed", log)
    if mode == "memory":
        np.empty(2**58, dtype=np.uint8)


class Probe(RegressorMixin, BaseEstimator):
    def __init__(self, alpha=1.0, mode="ok", pause=0.0, log=None):
        self.alpha = alpha
        self.mode = mode
        self.pause = pause
        self.log = log

    def fit(self, X, y):
        tally(self.log, word := f"{self.mode} {self.alpha} {y.sum():.6f}")
        await_turn(self.log, word)
        misbehave(self.mode, self.log)
        if self.mode == "odd fold" and int(y.sum()) % 2:
            raise ValueError("asked to fail on this fold")
        time.sleep(self.pause)
        self.ridge_ = Ridge(self.alpha).fit(X, y)
        if self.mode == "vandal":
            X[:], y[:] = 0, 0
        return self

    def predict(self, X):
        return self.ridge_.predict(X) * (np.nan if self.mode == "nan" else 1)


class CountedShift(TransformerMixin, BaseEstimator):
    def __init__(self, by=0.0, mode="ok", log=None):
        self.by = by
        self.mode = mode
        self.log = log

    def fit(self, X, y=None):
        tally(self.log, f"shift {self.by}")
        misbehave(self.mode, self.log)
        return self

    def transform(self, X):
        return X + self.by
