"""How a command ends: a mistake is a message and exit status 2, never a traceback."""

import sys
from collections.abc import Callable

from runner.errors import RunnerError
from runner.standard_streams import with_steady_streams


def exit_status(command: Callable[[], int]) -> int:
    def guarded() -> int:
        try:
            return command()
        except RunnerError as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
        except KeyboardInterrupt as interrupt:
            print(str(interrupt) or "Interrupted.", file=sys.stderr)
            return 130

    return with_steady_streams(guarded)
