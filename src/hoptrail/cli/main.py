"""The entry point: turns expected failures into a message and an exit status."""

from __future__ import annotations

import atexit
import errno
import gc
import io
import logging
import os
import sys

import typer

from hoptrail.cli.commands import asking, diagnosis, graphs, serving, training
from hoptrail.cli.passwords import PasswordHidingGroup
from hoptrail.cli.read_flags import with_reading_flags
from hoptrail.cli.terminal import LogHandler, print_message
from hoptrail.errors import HoptrailError, InputError
from hoptrail.garbage import collect_seldom
from hoptrail.installation import explaining_missing_libraries

app = typer.Typer(
    cls=PasswordHidingGroup,
    help="Answer plain-language questions from your own knowledge graph, each with its trail.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_COMMANDS = (
    *(asking.demo, asking.ask, training.train, training.suggest, training.eval_, training.score),
    *(diagnosis.diagnose, graphs.import_, graphs.info, graphs.search, graphs.export, graphs.cache),
    *(serving.serve, serving.mcp, training.pretrain),
)
for command in _COMMANDS:
    app.command(command.__name__.rstrip("_"))(with_reading_flags(command))


def main() -> None:
    """Exit with 0 when the command did its job, 2 for bad input, and 1 otherwise."""
    # Torch's idle threads spin, which slows it many times over when another program wants a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    collect_seldom()
    atexit.register(gc.freeze)  # or the exit would search the whole heap for cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log = logging.getLogger("hoptrail")
    log.handlers = [LogHandler()]
    log.setLevel(logging.INFO)
    try:
        with explaining_missing_libraries():
            app(prog_name="hoptrail")
    except HoptrailError as error:
        print_message(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        print_message(
            "error: the machine ran out of memory.\nClose other programs, or use a larger machine."
        )
        sys.exit(1)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        remedy = "Free some space, or write to another disk." if full else "Check the path."
        print_message(f"error: {error}.\n{remedy}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the output fails again at exit
        sys.exit(1)
