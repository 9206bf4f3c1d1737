import pytest

import runner
from tests.reports.pages import MARKUP
from tests.sweeps import mixed_table


@pytest.fixture(scope="session")
def marked_up_run(tmp_path_factory):
    """From a DataFrame, with markup in a column, a class, its name and its note; and a blend."""
    frame = mixed_table("binary", 150).rename(columns={"share": MARKUP})
    frame["y"] = frame["y"].replace({"churn": MARKUP})
    return runner.run(
        frame,
        target="y",
        model=["naive_bayes", "lda", "tree"],
        model__max_depth=[2, -1],
        dataset__drop=[[], [MARKUP]],
        blend=True,
        name=MARKUP,
        note=MARKUP,
        output_dir=tmp_path_factory.mktemp("it's marked up") / "run",
        progress=False,
        executor__workers=1,
    )
