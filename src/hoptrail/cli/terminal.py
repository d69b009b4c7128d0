"""Write results, progress, warnings and errors. Users' text is never read as markup."""

from __future__ import annotations

import logging
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from hoptrail.training.progress import Progress

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_REDRAW_SECONDS, _PLAIN_SECONDS = 0.2, 15.0

_errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: object) -> str:
    """Return text on one line, with control characters escaped so it cannot steer a terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def print_message(message: str) -> None:
    """Write to standard error, above any progress bar."""
    _errors.print("\n".join(map(printable, message.split("\n"))))


class LogHandler(logging.Handler):
    """Shows the library's log on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        label = "warning: " if record.levelno >= logging.WARNING else ""
        print_message(label + record.getMessage())


def _text(progress: Progress) -> str:
    words = progress.stage + (f" {progress.done}/{progress.total}" if progress.total > 1 else "")
    if progress.seconds_left is None:
        return words
    minutes, seconds = divmod(max(int(progress.seconds_left), 0), 60)
    return f"{words}, at most {minutes}:{seconds:02} left"


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    """Yield a callback that shows progress: a bar on a terminal, elsewhere a line now and then."""
    interactive, shown = sys.stderr.isatty(), 0.0
    live = Live(console=_errors, auto_refresh=False, transient=True, redirect_stdout=False)

    def show(progress: Progress) -> None:
        nonlocal shown
        if time.monotonic() - shown < (_REDRAW_SECONDS if interactive else _PLAIN_SECONDS):
            return
        shown = time.monotonic()
        if interactive:
            line = Table.grid(padding=(0, 1))
            line.add_row(ProgressBar(progress.total, progress.done, 24), Text(_text(progress)))
            live.update(line, refresh=True)
        else:
            print_message(_text(progress))

    with live if interactive else nullcontext():
        yield show


def print_result(lines: Iterable[str]) -> None:
    """Write results to standard output."""
    print("\n".join(lines), flush=True)
