"""Standard output and error that never stop the work: closed, full, or short of characters."""

import errno
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_READER_GONE = (errno.EPIPE, errno.EINVAL)  # the second is Windows' word for it
_OUR_SYMBOLS = {"χ": "chi", "²": "^2", "±": "+/-", "∞": "inf", "−": "-", "–": "-", "…": "..."}


class SteadyStream:
    """Stands for a text stream. After a failed write, the rest is thrown away."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.failure: OSError | None = None
        """What cost output that somebody still wanted."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def isatty(self) -> bool:
        return bool(self._call("isatty"))

    def write(self, text: str) -> int:
        try:
            self._call("write", text)
        except UnicodeEncodeError:
            self._call("write", "".join(_spelled(letter, self.encoding) for letter in text))
        return len(text)

    def flush(self) -> None:
        self._call("flush")

    def _call(self, method: str, *arguments: Any) -> Any:
        if self._stream is None or getattr(self._stream, "closed", False):
            return None
        try:
            return getattr(self._stream, method)(*arguments)
        except OSError as error:
            self.failure = self.failure or (None if error.errno in _READER_GONE else error)
            # Otherwise the text that it still holds fails again, in each new process and at exit.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())
            return None


def _spelled(letter: str, encoding: str) -> str:
    try:
        letter.encode(encoding)
    except UnicodeEncodeError:
        return _OUR_SYMBOLS.get(letter) or letter.encode("ascii", "backslashreplace").decode()
    return letter


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        SteadyStream(stream).flush()


def with_steady_streams(command: Callable[[], int]) -> int:
    """Run a command to its end. Its exit status is 2 if its output could not be written."""
    _fill_closed_descriptors()
    before = sys.stdout, sys.stderr
    output = SteadyStream(sys.stdout)
    sys.stdout, sys.stderr = output, SteadyStream(sys.stderr)
    try:
        status = command()
        output.flush()
        if output.failure is None:
            return status
        print(f"error: can't write to standard output: {output.failure.strerror}.", file=sys.stderr)
        return status or 2
    finally:
        flush_streams()
        sys.stdout, sys.stderr = before


def _fill_closed_descriptors() -> None:
    """Or the next file to be opened would take the number, and get what a library prints."""
    while (lowest := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(lowest, True)
    os.close(lowest)


def print_data(text: str) -> None:
    """For CSV, JSON and the like: in UTF-8, as in a file, so that no character is replaced."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.flush()
        sys.stdout.reconfigure(encoding="utf-8")
    print(text, end="")
