"""The `runner` command: pick a subcommand, run it, and turn mistakes into exit status 2."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from runner.cli.arguments import refuse_hydra_flags
from runner.cli.startup import own_the_process
from runner.cli.status import exit_status
from runner.errors import ConfigError, nearest
from runner.passwords import hide_passwords

# Each has a module of the same name in runner.cli.commands.
COMMANDS = {
    "run": "Evaluate one candidate, or with -m a sweep. The word `run` can be left out.",
    "plan": "Show the candidates and the fits they need. Fits nothing.",
    "list": "List the groups and their options.",
    "runs": "List the runs below a folder, and what changed from each to the next.",
    "compare": "One table over one or more runs. Did a change help?",
    "reproduce": "Run a saved config again, and check the scores.",
    "resume": "Finish an interrupted run, or add candidates to it.",
    "predict": "Apply a run's final model to new rows.",
    "export": "Write a run's predictions, data, folds, config, model or bundle.",
    "report": "Write the analysis and the report from stored results.",
    "profile": "Describe a data set, and suggest overrides.",
    "diagnose": "Fit an explanatory model, with its inference tables and checks.",
    "hypothesis": "Run one statistical test.",
}

_EXAMPLES = """examples:
  runner dataset=iris model=logistic
  runner -m dataset.path=churn.csv dataset.target=Churn \\
      model=logistic,random_forest model.C=0.1,1,10 resampling=none,smote
  runner -m +experiment=compare_models dataset.path=houses.csv 'dataset.target=Sale Price'
  runner list model
  runner COMMAND --help
  eval "$(runner --shell-completion install=bash)"
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(hide_passwords(message))


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if arguments is None:
        own_the_process()
    return exit_status(lambda: _dispatch(words))


def _dispatch(words: list[str]) -> int:
    if not words or words[0] in ("-h", "--help", "help"):
        print(_overview())
        return 0
    if words[0] == "--version":
        from importlib.metadata import version

        print(f"runner {version('tabular-runner')}")
        return 0
    if flag := next((word for word in words if word in ("--shell-completion", "-sc")), None):
        from runner.cli.completion import shell_completion

        return shell_completion(words[words.index(flag) + 1 :], COMMANDS, _parser)
    name = words.pop(0) if words[0] in COMMANDS else "run"
    if name == "run" and words and words[0].isalpha():
        raise ConfigError(f'there is no command "{words[0]}".', nearest(words[0], COMMANDS))
    parser = _parser(name)
    try:
        parsed, unknown = parser.parse_known_intermixed_args(words)
        refuse_hydra_flags(unknown, name)
        if unknown:
            parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    except SystemExit as stop:
        return int(stop.code or 0)
    return _command(name).execute(parsed)


def _command(name: str) -> ModuleType:
    return importlib.import_module(f"runner.cli.commands.{name}")


def _parser(name: str) -> argparse.ArgumentParser:
    parser = _Parser(
        prog=f"runner {name}",
        description=COMMANDS[name],
        epilog=_command(name).__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    _command(name).add_arguments(parser)
    return parser


def _overview() -> str:
    lines = "\n".join(f"  {name:<11} {about}" for name, about in COMMANDS.items())
    return (
        "usage: runner [COMMAND] [-m] KEY=VALUE ...\n\n"
        "Compare machine learning pipelines on a table.\n\n"
        f"commands:\n{lines}\n\n{_EXAMPLES}"
    )
