from runner.config.reference import COMMAND, reference_page
from tests.sweeps import ROOT


def test_the_catalogue_page_is_what_conf_gives():
    page = (ROOT / "docs" / "catalogue.md").read_text(encoding="utf-8")
    assert page == reference_page(), f"docs/catalogue.md has drifted from conf/. Run: {COMMAND}"


def test_the_page_shows_an_option_with_its_parameters():
    (row,) = (line for line in reference_page().splitlines() if line.startswith("| `zscore` |"))
    assert row.endswith("| `threshold=3.0 action=clip` |")
