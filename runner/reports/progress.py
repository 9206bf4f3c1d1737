"""Show a sweep's progress: a bar on a terminal or in a notebook, else plain lines."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from html import escape
from importlib.util import find_spec
from typing import Any

from runner.standard_streams import SteadyStream
from runner.wording import printable

_LINE_SECONDS = 5.0
_BAR_SECONDS = 0.2


class Progress:
    """On standard error, which a notebook would paint red, so there on standard output.

    With `shown` false it says nothing.
    """

    def __init__(self, shown: bool = True, counts: str = "folds scored") -> None:
        self.shown, self.counts = shown, counts
        self._bar: Any = None
        self._cell = _CellBar() if _in_kernel() else None
        self._last = self._start = time.monotonic()
        self._first = 0

    def notice(self, text: str) -> None:
        if not self.shown:
            return
        text = printable(text)
        if self._bar is None:
            print(text, file=SteadyStream(sys.stdout if self._cell else sys.stderr), flush=True)
        else:
            self._bar.console.print(text, markup=False, highlight=False, emoji=False)

    def start(self, done: int, total: int) -> None:
        self._last = self._start = time.monotonic()
        self._first = done
        on_terminal = not self._cell and SteadyStream(sys.stderr).isatty()
        if self.shown and on_terminal and find_spec("rich"):
            self._bar = _bar()
            self._bar.add_task("", total=total, completed=done)
            self._bar.start()

    def update(self, done: int, total: int, leader: Callable[[], str]) -> None:
        now = time.monotonic()
        waited = now - self._last >= (_BAR_SECONDS if self._bar or self._cell else _LINE_SECONDS)
        if not self.shown or not (waited or done == total) or done == self._first:
            return
        self._last = now
        left = (now - self._start) * (total - done) / (done - self._first)
        parts = [f"{timedelta(seconds=round(left))} left" if done < total else "", leader()]
        text = printable(", ".join(filter(None, parts)))
        of = f"/{total:,}" if done <= total else ""
        line = f"{done:,}{of} {self.counts}{text and ', '}{text}"
        if self._cell:
            self._cell.show(done, total, line)
        elif self._bar is None:
            self.notice(line)
        else:
            total = max(done, total)
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, description=text)

    @contextmanager
    def counting(self) -> Iterator[Callable[[int, int], None]]:
        """A function to tell how many are done, and of how many. A count of 0 starts the bar."""

        def counter(done: int, total: int) -> None:
            if not done:
                self.stop()
                self.start(0, total)
            self.update(done, total, str)

        try:
            yield counter
        finally:
            self.stop()

    def stop(self) -> None:
        if self._cell:
            self._cell.clear()
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def _in_kernel() -> bool:
    shell = "ipykernel" in sys.modules and sys.modules["IPython"].get_ipython()
    return hasattr(shell, "kernel")


class _CellBar:
    """One output of a notebook's cell, which changes in place and is emptied at the end."""

    def __init__(self) -> None:
        self._handle: Any = None

    def show(self, done: int, total: int, line: str) -> None:
        bar = f'<progress value="{done}" max="{max(done, total)}"></progress>'
        html = f'<div class="tex2jax_ignore mathjax_ignore">{bar} {escape(line)}</div>'
        content = {"text/plain": line, "text/html": html}
        if self._handle:
            self._handle.update(content, raw=True)
        elif done != total:
            self._handle = sys.modules["IPython"].display.display(
                content, raw=True, display_id=True
            )

    def clear(self) -> None:
        if self._handle:
            self._handle.update({"text/plain": "", "text/html": ""}, raw=True)
            self._handle = None


def _bar() -> Any:
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    return progress.Progress(
        progress.BarColumn(bar_width=14),
        progress.MofNCompleteColumn(),
        progress.TextColumn(
            "{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1)
        ),
        console=Console(stderr=True),
        transient=True,
        expand=True,
        refresh_per_second=4,
        redirect_stdout=False,
        redirect_stderr=False,
    )
