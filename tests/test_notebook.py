"""The docs' notebook runs in a real kernel, and its run outlives that kernel."""

import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

from tests.sweeps import ROOT


def test_it_reaches_a_paired_answer_and_its_model_predicts_afterwards(tmp_path):
    notebook = nbformat.read(ROOT / "docs" / "notebook.ipynb", as_version=4)
    patience = {"startup_timeout": 240, "iopub_timeout": 240}
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}, **patience).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert "The change helped" in shown and "Distance()" in shown and "<img" in shown

    (tmp_path / "new.csv").write_text("from_x,from_y,to_x,to_y,vehicle\n2,2,5,6,bike\n")
    command = [sys.executable, "-m", "runner", "predict", "distance", "new.csv", "-o", "out.csv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    (minutes,) = pd.read_csv(tmp_path / "out.csv")["prediction"]
    assert minutes == pytest.approx(8 + 4 * 5, abs=2)
