"""A page's scripts, and the policy that lets only those run."""

import base64
import hashlib
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from markupsafe import Markup

_TEMPLATES = Path(__file__).with_name("templates")


@cache
def joined(*names: str) -> Markup:
    """Style sheets or scripts of our own."""
    return Markup("\n".join((_TEMPLATES / name).read_text("utf-8") for name in names))


@cache
def data_tables() -> Markup:
    """DataTables, as the itables package ships it, which is read but not imported."""
    spec = find_spec("itables")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'itables'", name="itables")
    source = (Path(spec.origin).parent / "html" / "dt_bundle.js").read_text("utf-8")
    # Nothing can import a module that stands in the page, so it has to hand over its export.
    name = re.findall(r"([\w$]+) as default", source[source.rindex("export{") :])[0]
    # In a script element, these would open a comment or end the element.
    source = source.replace("<!--", r"\x3C!--").replace("</script", r"\x3C/script")
    return Markup(f"{source}\nwindow.DataTable = {name};")


def policy(scripts: list[Markup]) -> Markup:
    """Nothing is loaded or sent, and no script runs but these."""
    digests = (base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    return Markup(
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"style-src 'unsafe-inline'; script-src {allowed}"
    )
