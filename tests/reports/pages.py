"""What the tests of pages share."""

import html
import json
import re

MARKUP = "</script><u>'$a`</u>&lt;"


def candidates_in(run):
    source = (run.folder / "report.html").read_text("utf-8")
    return json.loads(re.search(r'id="candidates">(.*?)</script>', source)[1])


def first_screen(run):
    """The words of the first section."""
    source = (run.folder / "report.html").read_text("utf-8")
    section = re.search(r"(?s)<section.*?</section>", source)[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", section)).split())
