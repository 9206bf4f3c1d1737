"""The table for a paper: its tests, its footnotes, and users' text in them."""

import re

import pandas as pd
import pytest
import statsmodels.formula.api as smf
import yaml

import runner
from runner.spec import Roles
from tests.diagnosis.test_models import table


def test_each_model_is_tested_against_the_nearest_earlier_one_that_is_nested(compare):
    formulas = "y ~ x", "y ~ x + z", "y ~ x + f", "y ~ x + z + f"
    done = compare(table(), *formulas)
    shown = done.comparison.set_index("term")
    assert list(shown.loc["Tested against"]) == ["", "(1)", "(1)", "(3)"]
    f, p, _ = smf.ols(formulas[2], table()).fit().compare_f_test(smf.ols("y ~ x", table()).fit())
    assert list(shown["(3)"][-2:]) == [f"F(2, 116) = {f:.4g}", f"{p:.3g}"]
    assert len(done.nested) == 6


@pytest.mark.parametrize(
    ("formulas", "settings", "words"),
    [
        (["y ~ x"], {}, "in parentheses: classical."),
        (["y ~ x"], {}, "* p < 0.05, ** p < 0.01, *** p < 0.001"),
        (["y ~ x"], {"errors": "robust"}, "(HC3)"),
        (["y ~ x"], {"errors": "hac"}, "HAC (Newey-West, 4 lags)"),
        (
            ["y ~ x", "y ~ x + (1 | g)"],
            {"roles": Roles(group="g")},
            "clustered by g (24 clusters) in (1); from a mixed model (REML) grouped by g in (2)",
        ),
        (["size ~ x", "log(size) ~ x"], {}, "the scale of size. In (2) they include the Jacobian"),
        (["y ~ x", "size ~ x", "log(size) ~ z"], {}, "one scale: y in (1); size in (2) and (3)."),
        (["size ~ x", "I(size / w) ~ x"], {}, "one scale: size in (1); I(size / w) in (2)."),
    ],
)
def test_footnotes(compare, formulas, settings, words):
    assert words in " ".join(compare(table(), *formulas, **settings).footnotes)


def test_users_text_in_a_footnote_stays_text(compare):
    odd = r"<b>50% & \x_{1}$*"
    done = compare(table().rename(columns={"g": odd}), "y ~ x", "y ~ x + z", cluster=odd)
    assert r"\<b\>50% \& \\x\_{1}\$\* (24" in done.to_markdown()
    *notes, end = done.to_latex().partition("\\bottomrule\n")[2].replace("\n  ", " ").splitlines()
    assert end == r"\end{tabular}"
    assert all(re.fullmatch(r"\\multicolumn\{3\}\{l\}\{\\footnotesize .*\} \\\\", n) for n in notes)
    assert not re.search(r"(?<!\\)[%&_$]|[<>]|\\x", "".join(notes))


def test_the_files_and_a_config_saved_before_there_were_lags(tmp_path):
    keys = {"formula": ["y ~ x", "y ~ x + z"], "report": False}
    done = runner.diagnose(table(), output_dir=tmp_path / "one", **keys)
    assert pd.read_csv(done.folder / "nested.csv").p[0] == pytest.approx(done.nested.p[0])
    assert (done.folder / "models.tex").read_text() == done.to_latex()
    config = yaml.safe_load((done.folder / "config.yaml").read_text())
    del config["lags"]
    (tmp_path / "old.yaml").write_text(yaml.safe_dump(config))
    again = runner.diagnose(config_name=tmp_path / "old.yaml", output_dir=tmp_path / "two")
    assert again.nested.equals(done.nested)
