"""The files that the report writes, which must not outlive the results that they show."""

import re
from pathlib import Path

EXPLANATIONS_FILE = "explanations.json"
SUBGROUPS_FILE = "subgroups.csv"

_FIGURES = re.compile(
    r"(leaderboard|effects|score_by_\w+|roc|precision_recall|lift|calibration|confusion|residuals"
    r"|predicted_actual|coefficients|discriminant_functions|path|learning_curve|importance"
    r"|partial_dependence|train_scores|loss|elbow|\w+_by_k|clusters|dendrogram|cluster_profiles"
    r"|periods|subgroups\w*)"
    r"\.(svg|pdf|png)"
)


def clear_page(folder: Path) -> None:
    """Other files under figures/ are left alone."""
    figures = [path for path in folder.glob("figures/*") if _FIGURES.fullmatch(path.name)]
    for path in (folder / "report.html", *figures):
        path.unlink(missing_ok=True)


def clear_report(folder: Path) -> None:
    clear_page(folder)
    for name in ("effects.csv", SUBGROUPS_FILE):
        (folder / name).unlink(missing_ok=True)
