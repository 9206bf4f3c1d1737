"""model_card.md: one page on what an exported model predicts, how well, and how to run it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from runner.data.reading import ColumnRule, Reading
from runner.data.spans import spelled
from runner.engine.jobs import recorded_facts
from runner.formatting import format_score, format_value, is_number, settings_text
from runner.reports.formats import Cell, escape_markdown, to_markdown
from runner.reports.sweep.conclusions import SPOILERS
from runner.runs.fixes import fixes_of_candidates
from runner.runs.run import Run
from runner.runs.training_rows import training_rows
from runner.spec import Candidate
from runner.versions import versions
from runner.wording import counted, listed, printable

CARD_FILE = "model_card.md"
_MOST_TABULATED, _MOST_LISTED, _LONGEST_NAME = 20, 80, 60
_TYPES = {"numeric": "number", "categorical": "category", "date": "date", "text": "text"}
_MEANINGS = {
    "corrected": "Expected on new rows, allowing for the choice among candidates",
    "nested validation": "The whole search, tested on rows that it did not see",
    "holdout": "On rows that were kept out of the search",
    "later rows": "Trained on the earlier rows and tested on the latest",
    "no skill": "Giving every row the same answer",
}
_CARD = """# {title}

{purpose}

## Input

{inputs}
## Training

{training}

## Scores

{scores}
## Limits

{limits}

## How to run it

In this folder, with Python {python}:

```text
pip install -r requirements.txt
python predict.py new.csv out.csv
```

`python predict.py --help` lists the options; `--reasons` also needs `{shap}`.
To serve it, post JSON or CSV to `http://127.0.0.1:5000/invocations` after:

```text
pip install mlflow-skinny
mlflow models serve -m . --env-manager local --port 5000
```
"""


def model_card(
    run: Run, chosen: Candidate, model: Any, inputs: Sequence[str], outputs: Sequence[str]
) -> str:
    reading, here = Reading.parse(run.manifest["data"]["reading"]), versions(["shap"])
    subject = "Clusters" if run.task.finds_clusters else f"A model of {run.manifest['target']}"
    return printable(
        _CARD.format(
            title=escape_markdown(subject),
            purpose=_paragraph(_purpose(run, model, outputs)),
            inputs=_inputs(reading, inputs),
            training=_paragraph(_training(run, chosen, reading)),
            scores=_scores(run, chosen),
            limits="\n".join(f"- {escape_markdown(line)}" for line in _limits(run, chosen)),
            python=here["python"],
            shap=f"pip install shap=={here['shap']}" if "shap" in here else "pip install shap",
        )
    )


def _paragraph(sentences: Iterator[str]) -> str:
    return escape_markdown(" ".join(sentences))


def _quoted(names: Sequence[Any], most: int, last: str = "and") -> str:
    texts = (str(name) for name in names)
    cut = (text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}..." for text in texts)
    return listed((f'"{text}"' for text in cut), most, last)


def _purpose(run: Run, model: Any, outputs: Sequence[str]) -> Iterator[str]:
    target, classes = run.manifest["target"], run.manifest["classes"]
    if run.task.finds_clusters:
        yield "It puts each row in one of the clusters that were found in the training rows."
    elif classes:
        yield f'It predicts whether "{target}" is {_quoted(classes, 8, "or")}.'
    else:
        yield f'It predicts the number "{target}", on that column\'s own scale.'
    yield f"For each row it gives {_quoted(outputs, 5)}."
    facts = recorded_facts([model[-1], *vars(model[-1]).get("rules_", ())])
    if (threshold := facts.get("threshold")) is not None:
        positive, kind = run.manifest["positive"], outputs[-1].partition("_")[0]
        yield f'The prediction is "{positive}" from a {kind} of {format_value(threshold)} upwards.'


def _inputs(reading: Reading, names: Sequence[str]) -> str:
    opening = f"It needs {counted(len(names), 'column')}, found by name. Cells may be empty.\n\n"
    rules = {name: reading.columns[name] for name in names}
    if len(names) <= _MOST_TABULATED:
        rows = [(name, _TYPES[rule.type], _seen(rule)) for name, rule in rules.items()]
        return opening + to_markdown(pd.DataFrame(rows, columns=["Column", "Type", "In training"]))
    lines = [
        f"- As {word}: {escape_markdown(_quoted(found, _MOST_LISTED))}.\n"
        for kind, word in _TYPES.items()
        if (found := [name for name, rule in rules.items() if rule.type == kind])
    ]
    return f"{opening}{''.join(lines)}\n`model.json` has each column's range or levels.\n"


def _seen(rule: ColumnRule) -> str:
    if rule.type == "date":
        span = " to ".join(spelled(end, True).partition("T")[0] for end in rule.span)
        return "; ".join(filter(None, [span, rule.format and f"written as {rule.format}"]))
    span = " to ".join(format_value(end) for end in rule.span)
    return _quoted(rule.levels, 4) if rule.levels else f"{span} {rule.unit}".strip()


def _training(run: Run, chosen: Candidate, reading: Reading) -> Iterator[str]:
    dataset, described = run.settings.dataset, run.manifest["data"]
    trained = training_rows(run, chosen)
    is_file = dataset.params.get("path") and reading.format != "frame"
    name = Path(dataset.params["path"]).name if is_file else dataset.name
    source = f'"{name}"' if is_file or not dataset.params.get("path") else "a table"
    yield f"It was fitted on {counted(trained['rows'], 'row') if trained else 'rows'} of {source}"
    yield f"(SHA-256 {described['sha256'][:12]}), in a run of {run.manifest['created'][:10]}."
    if group := dataset.params["group"]:
        yield f'Rows with the same "{group}" were kept together when it was scored.'
    if time := dataset.params["time"]:
        yield f'Rows were ordered in time by "{time}": {_seen(reading.columns[time])}.'
    if weight := dataset.params["weight"]:
        yield f'Rows were weighted by "{weight}".'
    if chosen.members:
        weights = zip(chosen.model.params["weights"], chosen.members, strict=True)
        members = "; ".join(f"{weight:.0%} {_steps(member)}" for weight, member in weights)
        yield f"It is a blend, {chosen.id}, of: {members}."
    else:
        yield f"It is candidate {chosen.id}: {_steps(chosen)}."


def _steps(candidate: Candidate) -> str:
    """Of the swept values only the numbers, as text might be a path or a password."""
    numbers = {key: value for key, value in candidate.settings.items() if is_number(value)}
    return " ".join([*dict.fromkeys(map(str, candidate.steps)), settings_text(numbers)]).strip()


def _scores(run: Run, chosen: Candidate) -> str:
    summary = run.read_summary()
    results, won = summary.as_shown(run.results).set_index("id"), chosen.id == summary.best
    with run.store() as store:
        metrics, folds = store.metrics, len(store.splits("cv"))
    own, held = results.loc[chosen.id], summary.holdout_scores if won else {}
    metrics = {n: m for n, m in metrics.items() if n == summary.metric or pd.notna(own[n])}
    table = pd.DataFrame({"Metric": list(map(summary.heading, metrics))})
    table["Better"] = ["higher" if each.meta.sign > 0 else "lower" for each in metrics.values()]
    table[run.task.score_name.capitalize()] = [_score(own[name]) for name in metrics]
    if held:
        table["Holdout"] = [_score(held.get(name)) for name in metrics]
    if not run.task.has_folds:
        return f"These are of the rows that it was fitted on.\n\n{to_markdown(table)}"
    told = f"It was scored on {counted(folds, 'fold')} (validation={run.settings.validation.name})."
    if pd.isna(own["rank"]):
        told += f" It finished only {own['folds']} of them, and has no rank."
    elif (ranked := results["rank"].count()) > 1:
        told += f" It ranked {own['rank']:.0f} of {ranked:,} candidates by {summary.metric},"
        told += " and choosing by a score inflates it." if won else " and was picked by hand."
    text = f"{escape_markdown(told)}\n\n{to_markdown(table)}"
    rows = [(_MEANINGS.get(name, name), score) for name, score in summary.estimates() if won]
    if summary.baseline is not None and not won:
        rows.append((_MEANINGS["no skill"], format_score(summary.baseline)))
    estimates = pd.DataFrame(rows, columns=["Estimate", summary.heading(summary.metric)])
    return f"{text}\n{to_markdown(estimates)}" if rows else text


def _score(value: Any) -> Cell:
    return Cell(format_score(value), value)


def _limits(run: Run, chosen: Candidate) -> Iterator[str]:
    summary = run.read_summary()
    with run.store() as store:
        yield from (f"Possible leak: {leak}" for leak in store.meta("leaks") or ())
    doubts = {*SPOILERS, "Skill"} - {"Possible leak"} if chosen.id == summary.best else set()
    for verdict in summary.conclusions:
        if verdict.title in doubts and verdict.status in ("warning", "problem"):
            yield f"{verdict.title}: {verdict.finding}"
    for fix in fixes_of_candidates(run, [chosen]).get(chosen.id, ()):
        yield f"An earlier release made these scores. They might differ today, as {fix}."
    parts = chosen.members or [chosen]
    if any(part.of("resampling") and not part.of("calibration") for part in parts):
        yield "The classes were balanced in training, so it overstates a rare class's chances."
    yield (
        "The scores hold for rows like the training rows. The script warns of new levels and of "
        "values that are unlike those; score it again when new outcomes are known."
    )
    yield "It has learnt associations. It can't say what changing a column would do."
    yield (
        "This folder holds each column's levels and typical values, but no training rows, unless "
        "the model itself keeps them, as neighbours, support vectors and Gaussian processes do."
    )
    yield "Loading the model runs code, so use this folder only if you trust its source."
