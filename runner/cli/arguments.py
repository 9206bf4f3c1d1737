"""The arguments that several commands share."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from runner.errors import ConfigError

_SHOWS_CONFIG = "For a run's config, use runner --cfg job or runner --info, with no command."
_OURS = {
    **dict.fromkeys(("--cfg", "-c", "--package", "-p", "--resolve", "--info", "-i"), _SHOWS_CONFIG),
    **dict.fromkeys(("--multirun", "-m"), "Only run and plan need it. Leave it out."),
    "--hydra-help": "Use runner --help, runner COMMAND --help, or runner list.",
    "--experimental-rerun": "Use runner reproduce RUN.",
}


def refuse_hydra_flags(unknown: Sequence[str], command: str) -> None:
    """Answer a flag of Hydra's that the command lacks with the name of ours."""
    for flag in (word.partition("=")[0] for word in unknown):
        if flag in _OURS:
            raise ConfigError(f"runner {command} has no {flag}.", _OURS[flag])


class _OneFolder(Action):
    def __call__(self, parser: Any, namespace: Namespace, value: Any, flag: Any = None) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            raise ConfigError(
                "--config-dir and --config-path both name your one folder of configs.",
                "Give it once. The packaged configs are always searched after it.",
            )
        setattr(namespace, self.dest, value)


def add_overrides(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    add_config_dir(parser)


def add_config_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        *("--config-dir", "-cd", "--config-path", "-cp"),
        action=_OneFolder,
        metavar="DIR",
        help="a folder of your own options and experiments",
    )


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=["table", "csv", "json", "markdown", "latex"], default="table"
    )


def add_sweep(parser: ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("--multirun", "-m", action="store_true", help="sweep values such as a,b")
    parser.add_argument("--config-name", "-cn", metavar="NAME", help="start from this config")
