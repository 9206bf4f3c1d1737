"""The facts of a run that predicting needs, as an exported folder holds them.

They include no training row and no training target: of the out-of-fold errors, there is only what
the usual levels of `--interval` make of them.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from runner.errors import ConfigError, RunnerError
from runner.metrics.scoring import Truth
from runner.option import Option
from runner.predicting.request import IntervalRule, RunFacts, ScoringFacts
from runner.tasks import learns_target
from runner.wording import listed

FACTS_FILE = "model.json"
_TYPICAL_FILE = "typical_values.npy"
_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)


def write_facts(facts: RunFacts, folder: Path) -> tuple[dict[str, Any], list[str]]:
    """Gives the content of model.json, and notices."""
    manifest, notes, rules = facts.manifest, [], []
    if learns_target(manifest["task"]):
        with suppress(RunnerError):  # too few errors for this level, and so for the higher ones
            for level in _LEVELS:
                rules.append(vars(facts.interval_rule(level)))
        try:
            np.save(folder / _TYPICAL_FILE, facts.typical_values(), allow_pickle=False)
        except RunnerError as error:
            notes.append(f"predict.py can give no --reasons: {str(error).splitlines()[0]}")
    trained = facts.training_rows()
    about = {
        **{key: manifest[key] for key in ("task", "target", "classes", "positive")},
        "data": manifest["data"],
        "seed": facts.seed,
        "identifier": facts.identifier,
        "scoring": facts.scoring and _plain_scoring(facts.scoring),
        "intervals": rules,
        "columns": facts.columns,
        # The rows' hashes would tell anyone whether a given person was among them.
        "training_rows": trained and {key: trained[key] for key in trained if key != "hashes"},
    }
    return about, notes


def _plain_scoring(scoring: ScoringFacts) -> dict[str, Any]:
    truth = replace(scoring.truth, values=np.empty(0), weights=None)
    return vars(scoring) | {"truth": vars(truth), "metrics": [m.node for m in scoring.metrics]}


def _scoring(plain: Mapping[str, Any]) -> ScoringFacts:
    truth: Any = {k: np.array(v) if type(v) is list else v for k, v in plain["truth"].items()}
    metrics = [Option.parse(node) for node in plain["metrics"]]
    return ScoringFacts(**{**plain, "truth": Truth(**truth), "metrics": metrics})


def read_facts(about: Mapping[str, Any], folder: Path) -> RunFacts:
    rules = {rule["level"]: rule for rule in about["intervals"]}

    def interval_rule(level: float) -> IntervalRule:
        if level not in rules:
            raise ConfigError(
                f"this exported model has no interval of {level:g}.",
                f"Choose {listed(rules, last='or')}." if rules else None,
            )
        return IntervalRule(**rules[level] | {"limit": float(rules[level]["limit"])})

    def typical_values() -> np.ndarray:
        if not (folder / _TYPICAL_FILE).is_file():
            raise ConfigError(f"reasons need {_TYPICAL_FILE}, which this exported model lacks.")
        return np.load(folder / _TYPICAL_FILE, allow_pickle=False)

    scoring = about["scoring"] and _scoring(about["scoring"])
    identifier, inputs = about["identifier"], (about["columns"], lambda: about["training_rows"])
    return RunFacts(
        about, about["seed"], interval_rule, typical_values, identifier, scoring, *inputs
    )
