"""The commands that the docs show do run, and their links lead somewhere."""

import re

import pytest

from runner.cli.main import COMMANDS
from tests.shell import run_script
from tests.sweeps import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def script_of(page):
    """Its `bash` blocks, the commands of its `console` blocks, and its whole Python programs."""
    lines = []
    for kind, body in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if kind == "bash":
            lines.append(body)
        elif kind == "console":
            lines += re.findall(r"^\$ ((?:.*\\\n)*.*\n)", body, re.M)
        elif kind == "python" and body.startswith("import runner"):
            lines.append(f"python - <<'PYTHON'\n{body}PYTHON\n")
    return "".join(lines)


def scripts():
    """The first use of each command starts the installed program. The others are forked."""
    found = {page.name: script_of(page) for page in PAGES}
    for command in ("-m", *COMMANDS):
        use = re.compile(rf"^(?=runner {command}\s)", re.M)
        if name := next((name for name in found if use.search(found[name])), None):
            found[name] = use.sub("command ", found[name], count=1)
    return [pytest.param(script, id=name) for name, script in found.items() if script]


@pytest.mark.parametrize("script", scripts())
def test_its_commands_run(script, tmp_path):
    status, errors = run_script(script, tmp_path)
    assert status == 0, errors[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")
    ):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
