"""The files that make an exported folder an MLflow model. MLflow is not needed to write them."""

import json
import platform
import re
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from runner.data.reading import ColumnRule, Reading
from runner.files import write_yaml
from runner.versions import versions

LOADER = "tabular_runner_loader"
_SERVER = "mlflow-skinny"
_OUTPUT_TYPES = {"f": "double", "i": "long", "b": "boolean"}


def write_mlmodel(folder: Path, inputs: list[dict[str, Any]], output: pd.DataFrame) -> None:
    """`output` has the columns that the model gives."""
    outputs = [
        {"type": _OUTPUT_TYPES.get(dtype.kind, "string"), "name": name, "required": True}
        for name, dtype in output.dtypes.items()
    ]
    python, server = platform.python_version(), versions([_SERVER]).get(_SERVER)
    flavor = {
        "loader_module": LOADER,
        "code": "code",
        "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
        "python_version": python,
    }
    described = {
        "flavors": {"python_function": flavor},
        "signature": {"inputs": json.dumps(inputs), "outputs": json.dumps(outputs), "params": None},
        "model_uuid": uuid.uuid4().hex,
        "utc_time_created": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}",
    }
    write_yaml(described, folder / "MLmodel")
    pip = ["-r requirements.txt", f"{_SERVER}=={server}" if server else f"{_SERVER}>=3.1"]
    virtualenv = {"python": python, "build_dependencies": ["pip"], "dependencies": pip}
    write_yaml(virtualenv, folder / "python_env.yaml")
    conda = {"channels": ["conda-forge"], "dependencies": [f"python={python}", "pip", {"pip": pip}]}
    write_yaml({"name": "model", **conda}, folder / "conda.yaml")


def signature_inputs(
    reading: Reading, required: Iterable[str], optional: Iterable[str]
) -> list[dict[str, Any]]:
    """MLflow passes on no column that is not listed."""
    wanted = dict.fromkeys(required, True)
    wanted |= {name: False for name in optional if name not in wanted}
    return [
        {"type": _input_type(reading.columns[name]), "name": name, "required": needed}
        for name, needed in wanted.items()
    ]


def _input_type(rule: ColumnRule) -> str:
    """The model types its columns itself, so they are `any`: MLflow's `double` refuses integers
    and blanks, and its `string` a column of only missing values. But text is `string` where pandas
    would change its meaning as MLflow reads CSV: 1.500 for 1500, 01022024, or 7 beside 007."""
    numbers = pd.to_numeric(pd.Series(rule.levels, dtype=object), errors="coerce").dropna()
    misread = {
        "numeric": rule.decimal == ",",
        "date": bool(re.fullmatch(r"(%[dm])+%[Yy].*|%y(%[dm])+.*", rule.format)),
        "categorical": not numbers.is_unique or bool((numbers.abs() >= 1e15).any()),
    }
    return "string" if misread.get(rule.type) else "any"
