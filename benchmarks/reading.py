"""Time and peak memory of reading a large CSV, against `pandas.read_csv` on the clean file.

    python benchmarks/reading.py [--rows 1000000] [--repeats 3] [--folder DIR]

Each read runs in a fresh process, and only the read itself is measured.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from math import inf
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from runner.data.load import load

TIME_TARGETS = dict.fromkeys(["clean", "numbers", "mixed", "keyed"], 1.5)
TIME_TARGETS |= {"untidy": 3, "padded": 3, "wide": inf, "short": inf, "text": inf}
MEMORY_TARGET = 4


def make_table(rows: int, categories: int) -> pd.DataFrame:
    """30 columns: decimals, whole numbers, categories and a target."""
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(0, 10 ** (i % 4), rows).round(4) for i in range(25 - categories)}
    columns |= {f"n{i}": rng.integers(0, 10 ** (i + 1), rows) for i in range(4)}
    for i in range(categories):
        names = np.array([f"level {k}" for k in range(3 * 2**i)], dtype=object)
        columns[f"c{i}"] = rng.choice(names, rows)
    return pd.DataFrame(columns | {"y": rng.normal(size=rows).round(4)})


def write_odd_shapes(folder: Path, rows: int) -> None:
    """5,000 columns of numbers, 10,000 short ones, and a narrow table that is mostly prose."""
    rng = np.random.default_rng(0)
    for name, shape in {"wide": (rows // 500, 5000), "short": (rows // 2000, 10_000)}.items():
        wide = pd.DataFrame(rng.normal(size=np.maximum(shape, 20)).round(4)).add_prefix("x")
        wide.rename(columns={"x0": "y"}).to_csv(folder / f"{name}.csv", index=False)
    words = rng.choice([f"word{k}" for k in range(5000)], (rows // 2, 25)).tolist()
    text = {"review": map(" ".join, words), "x": rng.normal(size=len(words)).round(4)}
    pd.DataFrame(text).assign(y=lambda table: -table["x"]).to_csv(folder / "text.csv", index=False)


def write_mixed(folder: Path, table: pd.DataFrame) -> None:
    """With missing values, dates and booleans; and then with a key and a time for each row."""
    rng, rows, start = np.random.default_rng(1), len(table), np.datetime64("2020-01-01")
    mixed = table.assign(x0=start + rng.integers(0, 2000, rows), x1=table.x1 > 0, x2=table.x2 > 0)
    for name in ("x3", "x4", "x5", "n1", "n2", "c3"):
        mixed[name] = mixed[name].convert_dtypes().mask(rng.random(rows) < 0.05)
    mixed.to_csv(folder / "mixed.csv", index=False)
    times = start + rng.integers(0, 10**8, rows).astype("timedelta64[s]")
    keys = [f"C{number}" for number in rng.permutation(rows)]
    mixed.assign(x6=keys, x7=times).to_csv(folder / "keyed.csv", index=False)


def write_files(folder: Path, rows: int) -> None:
    write_odd_shapes(folder, rows)
    make_table(rows, 0).to_csv(folder / "numbers.csv", index=False)
    table = make_table(rows, 8)
    table.to_csv(folder / "clean.csv", index=False)
    write_mixed(folder, table)
    quoted = {name: "'" + table[name] + "'" for name in table if name.startswith("c")}
    text = table.assign(**quoted).to_csv(index=False)
    (folder / "padded.csv").write_text(text.replace(",", ", ").replace("'", '"'))
    table.loc[::50, "x1"] = np.nan
    table["x3"] = table["x3"].map("{:,.2f} €".format).str.translate(str.maketrans(",.", ".,"))
    table["n1"] = table["n1"].map(" {}% ".format)
    with (folder / "untidy.csv").open("w", encoding="utf-8-sig", newline="") as file:
        file.write("Quarterly export\r\n\r\n")
        dialect = {"sep": ";", "decimal": ",", "na_rep": "n/a", "lineterminator": "\r\n"}
        table.assign(**{"": ""}).to_csv(file, index=False, **dialect)
        file.write(";" * 30 + "\r\n\r\n")


def measure(reader: str, path: str) -> dict[str, float]:
    before, wall, cpu = psutil.Process().memory_info().rss, time.perf_counter(), time.process_time()
    frame = pd.read_csv(path) if reader == "pandas" else load({"path": path, "target": "y"}).frame
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    table = int(frame.memory_usage(deep=True).sum())
    return {"wall": wall, "cpu": cpu, "memory": (peak - before) / table}


def in_new_process(*arguments: object) -> dict[str, float]:
    command = [sys.executable, __file__, *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def compare(folder: Path, repeats: int) -> bool:
    print("file     pandas s   ours s   wall ratio (target)   CPU ratio   peak / table (target)")
    met = True
    for name, target in TIME_TARGETS.items():
        reference = folder / ("clean.csv" if name in ("untidy", "padded") else f"{name}.csv")
        pairs = [
            (in_new_process("--measure", "pandas", reference),
             in_new_process("--measure", "ours", folder / f"{name}.csv"))
            for _ in range(repeats)
        ]  # fmt: skip
        theirs, ours = (
            {key: statistics.median(run[key] for run in runs) for key in runs[0]}
            for runs in zip(*pairs, strict=True)
        )
        ratio = ours["wall"] / theirs["wall"]
        met &= ratio <= target and ours["memory"] <= MEMORY_TARGET
        print(
            f"{name:8} {theirs['wall']:8.2f} {ours['wall']:8.2f} {ratio:12.2f} ({target:.1f}) "
            f"{ours['cpu'] / theirs['cpu']:16.2f} {ours['memory']:14.2f} ({MEMORY_TARGET})"
        )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="keep the generated files here, for reuse")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--write", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.measure or args.write:
        print(
            json.dumps(
                measure(*args.measure) if args.measure else write_files(args.folder, args.rows)
            )
        )
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "untidy.csv").exists():
            # In a child, as a process passes its peak memory on to those that it starts.
            in_new_process("--write", "--folder", folder, "--rows", args.rows)
        return 0 if compare(folder, args.repeats) else 1


if __name__ == "__main__":
    sys.exit(main())
