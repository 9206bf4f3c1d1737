import pytest

import runner
from tests.sweeps import mixed_table

ODD = "<b>R&D</b> $5_$ \\x"
LABELS = {"stay": "=1+1", "churn": "<i>$a$</i>"}


@pytest.fixture(scope="session")
def odd_table(tmp_path_factory):
    """Markup, mathtext and formulas in its names and labels, and identifiers with zeros."""
    frame = mixed_table("binary", 200).rename(columns={"share": ODD})
    frame["y"] = frame["y"].map(LABELS)
    frame.insert(0, "key", [f"{n:04d}" for n in range(len(frame))])
    path = tmp_path_factory.mktemp("odd") / "odd.csv"
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def odd_run(odd_table):
    """Tests that write to it work on a copy."""
    return runner.run(
        ["model=logistic,tree", "model.C=0.001,0.01,0.1", "resampling=none,oversample"],
        "model.max_depth=2",
        "dataset.id=key",
        data=odd_table,
        target="y",
        explain=["all"],
        output_dir=odd_table.parent / "run",
        progress=False,
        executor__workers=1,
    )
