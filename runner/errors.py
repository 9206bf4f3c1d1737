"""The exceptions that a user can cause. The command line prints them without a traceback."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType

from runner.passwords import HIDDEN, hide_passwords, passwords_in

_NAMES_SHOWN = 12


class RunnerError(Exception):
    """A mistake in the input, with an optional remedy on a second line."""

    def __init__(self, message: str, remedy: str | None = None) -> None:
        message = hide_passwords(message)  # It may repeat what was typed.
        super().__init__(f"{message}\n  {remedy}" if remedy else message)


class ConfigError(RunnerError):
    """A key, option or value that can't be used."""


class DataError(RunnerError):
    """A table that can't be read, or can't serve the job."""


class StoreError(RunnerError):
    """A run's folder that can't be read or written."""


def nearest(name: str, known: Iterable[object], list_them: bool = True) -> str:
    """The remedy for an unknown name: the closest known one, or else a list of them."""
    names = {str(item).casefold(): str(item) for item in known}
    close = difflib.get_close_matches(str(name).casefold(), names, n=1, cutoff=0.6)
    if close:
        return f'Did you mean "{names[close[0]]}"?'
    if not list_them:
        return ""
    shown = list(names.values())[:_NAMES_SHOWN]
    more = f", and {len(names) - len(shown)} more" if len(names) > len(shown) else ""
    return f"Choose from: {', '.join(shown)}{more}." if shown else "There is none to choose from."


def install_hint(extra: str) -> str:
    return f'In the project\'s folder, run: pip install ".[{extra}]"'


def import_extra(module: str, extra: str, needed_by: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ConfigError(
            f"{needed_by} needs {error.name}, which is not installed.",
            install_hint(extra),
        ) from error


def require_password(key: str, url: str) -> None:
    """Refuse a URL from a saved config, where *** stands for its password."""
    if HIDDEN in passwords_in(url):
        raise ConfigError(
            f"{key} has {HIDDEN} for its password, as that is never saved.",
            f"Give {key} again, with the password.",
        )
