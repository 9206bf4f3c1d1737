"""The commands that the docs show do run, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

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


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=lambda page: page.name)
def test_its_commands_run(page, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-exc", script_of(page)],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]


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
