"""What a bundle tells its reader."""

from runner.runs.bundle.contents import BundleIndex
from runner.runs.bundle.requirements import PROJECT
from runner.wording import counted

_README = """# A bundle of {runs}

Made with {project} {version}, under Python {python} on {platform}.

## Install

{project} is not on PyPI. Get its source or a wheel of version {version} from the authors, and put
that path for `PATH_TO_RUNNER`. With Python {python}, in the folder that holds this one:

```text
python -m venv env
env/bin/pip install -r BUNDLE/requirements.txt PATH_TO_RUNNER
```

## Reproduce

`BUNDLE` is this folder. Its configs and modules are code: run them only if you trust their source.

```text
env/bin/runner reproduce BUNDLE{data_option}
```

That checks each file's hash, makes every run again under `outputs/`, and compares the scores to a
relative 1e-8. It exits with 0 if all match. If not, it names what differs and exits with 1.
{tables}
## Contents

| Path | Content |
|---|---|
| `runs/*/config.yaml` | A run's whole config. |
| `runs/*/scores.csv` | The score that each candidate should get on each fold. |
| `data/`, `code/` | The input files and the authors' own modules, if there are any. |
| `requirements.txt` | The versions of the libraries. |
| `bundle.json` | The hashes, and the holdout and nested scores. |
"""

_TABLES = """
## Tables to supply

These are not in the bundle. Give each file, or a folder that holds them, with `--data`; or copy
them to these paths. Under `--data` they are found by their hashes, whatever their names.

| Path | SHA-256 |
|---|---|
{rows}
"""


def readme(index: BundleIndex) -> str:
    first = index.runs[0].manifest
    rows = "\n".join(f"| `{path}` | `{sha256}` |" for path, sha256 in index.left_out.items())
    return _README.format(
        runs=counted(len(index.runs), "run"),
        project=PROJECT,
        version=first["versions"].get(PROJECT, ""),
        python=first["versions"]["python"],
        platform=first["platform"],
        data_option=" --data FOLDER" if rows else "",
        tables=_TABLES.format(rows=rows) if rows else "",
    )
