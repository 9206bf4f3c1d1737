"""Pin runs on files that release 0.1.0 misread. With that release's Python:

    python tests/runs/pin_misread.py

writes `pinned/misread-1.tar.xz`. Each run's file lies beside it, under a relative path.
"""

import contextlib
import sqlite3
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import runner

ARCHIVE = Path(__file__).resolve().parent / "pinned" / "misread-1.tar.xz"
ROWS = 60


def files():
    """By name: the file's text, its target and further overrides."""
    random = np.random.default_rng(0)
    x = random.normal(size=ROWS).round(4)
    high = x + random.normal(size=ROWS) > -0.6
    plain = pd.DataFrame({"x": x, "y": np.where(high, "up", "down")})
    nights = pd.date_range("2024-01-01 20:00", periods=ROWS, tz="America/Los_Angeles")
    tables = {
        "clean": plain,
        "tick_box": plain.assign(smoker=np.where(high ^ (x > 1), "yes", "")),
        "offset": plain.assign(when=nights),
        "row_names": plain.assign(**{"row.names": np.delete(np.arange(1, ROWS + 2), 9)}),
        "positive": plain.assign(y=np.where(high, "Positive", "Negative")),
        "period": plain.assign(pay=random.choice(["9K", "9K.", "20K"], ROWS)),
        "coded": plain.assign(
            y=np.where(x > 1, -200, (10 + x + random.normal(size=ROWS)).round(2))
        ),
    }
    found = {name: (table.to_csv(index=False), "y") for name, table in tables.items()}
    found["headerless"] = plain.to_csv(index=False, header=False), plain["y"][0]
    answers = pd.DataFrame({"q1": np.where(x > 0, "Agree", "Disagree"), "q2": plain["y"]})
    header, rest = answers.assign(y=x).to_csv(index=False).split("\n", 1)
    found["survey"] = f"{header}\nDo you like the shop?,Where are prices going?,\n{rest}", "y"
    return found


def pin(name, text, target):
    Path(f"{name}.csv").write_text(text)
    model = "ridge" if name in ("coded", "survey") else "logistic"
    keys = [f"dataset.path={name}.csv", f"dataset.target={target}", f"model={model}"]
    runner.run(*keys, "validation.folds=3", "executor.workers=1", output_dir=name, report=False)
    here = str(Path.cwd())
    with contextlib.closing(sqlite3.connect(f"{name}/store.sqlite")) as store, store:
        store.execute("UPDATE meta SET value = replace(value, ?, '..')", [here])
    for file in [*Path(name).glob("*.yaml"), *Path(name).glob("*.json")]:
        file.write_text(file.read_text().replace(here, ".."))
    Path(name, "run.log").unlink()


def main():
    assert not ARCHIVE.exists(), f"{ARCHIVE} is what users have: never make it again"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, (text, target) in files().items():
            pin(name, text, target)
        with tarfile.open(ARCHIVE, "w:xz", preset=9) as packed:
            for file in sorted(Path().iterdir()):
                packed.add(file)


if __name__ == "__main__":
    main()
