"""`runner --shell-completion`: tab completion for bash, installed as Hydra's is."""

import os
from argparse import ArgumentParser
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import pairwise

from runner.config.completion import completions
from runner.config.files import Folders
from runner.errors import ConfigError, RunnerError

_FOLDER_FLAGS = ("--config-dir", "-cd", "--config-path", "-cp")
_OWN_ROOTS = ("profile", "diagnose", "hypothesis")

# Bash cuts the word being completed at = and :, and wants only the part after the cut.
_SCRIPTS = {
    "install=bash": """\
_runner_completion() {
    local line=${COMP_LINE:0:COMP_POINT} found
    local word=${line##* }
    local before=${word%"$2"}
    COMPREPLY=()
    while IFS= read -r found; do
        COMPREPLY+=("${found#"$before"}")
    done < <(COMP_LINE=$line "${1/#\\~/$HOME}" --shell-completion query=bash 2>/dev/null)
    if [[ ${COMPREPLY[0]} == *[=.] ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}
complete -o default -F _runner_completion runner""",
    "uninstall=bash": "complete -r runner\nunset -f _runner_completion",
}


def shell_completion(
    request: Sequence[str], commands: Collection[str], parser_of: Callable[[str], ArgumentParser]
) -> int:
    """Print a script to `eval`, or for `query=bash` the words that complete $COMP_LINE."""
    asked = " ".join(request)
    if asked in _SCRIPTS:
        print(_SCRIPTS[asked])
    elif asked == "query=bash":
        with suppress(RunnerError):  # a half-typed line completes to nothing
            for word in _complete(os.environ.get("COMP_LINE", ""), commands, parser_of):
                print(word)
    else:
        raise ConfigError(
            "--shell-completion takes install=bash or uninstall=bash.",
            'Run: eval "$(runner --shell-completion install=bash)"',
        )
    return 0


def _complete(
    line: str, commands: Collection[str], parser_of: Callable[[str], ArgumentParser]
) -> list[str]:
    """An empty list leaves it to the shell, which completes the names of files."""
    *before, word = [each.strip("'\"") for each in f"{line}$".split()[1:]] or [""]
    word = word.removesuffix("$")
    command = before[0] if before and before[0] in commands else "run"
    actions = parser_of(command)._actions
    flags = {flag: action for action in actions for flag in action.option_strings}
    if word.startswith("-"):
        return sorted(flag for flag in flags if flag.startswith(word))
    if before and before[-1] in flags and flags[before[-1]].nargs is None:
        return [each for each in flags[before[-1]].choices or () if each.startswith(word)]
    folders = Folders(next((b for a, b in pairwise(before) if a in _FOLDER_FLAGS), None))
    wanted = [action.dest for action in actions if not action.option_strings]
    if wanted == ["group"]:
        return [group for group in folders.groups() if group.startswith(word)]
    if "overrides" not in wanted or (wanted[0] != "overrides" and len(before) == 1):
        return []
    given = {each.lstrip("+").partition("=")[0]: each.partition("=")[2] for each in before}
    found = completions(word, given, folders, command if command in _OWN_ROOTS else "config")
    return found if before else [*(name for name in commands if name.startswith(word)), *found]
