"""Apply the model in this folder to a table: python predict.py new.csv out.csv

model_card.md describes the model, and `python predict.py --help` lists the options.
"""

import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    sys.path.insert(0, str(folder / "code"))
    from tabular_runner_loader import run_script

    sys.exit(run_script(folder))
