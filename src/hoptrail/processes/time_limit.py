"""Put a time limit on work that cannot be interrupted, such as a query in Oxigraph."""

from __future__ import annotations

import signal
from collections.abc import Callable
from contextlib import closing
from multiprocessing.connection import Connection
from typing import TypeVar

from hoptrail.processes.forking import ChildProcess, can_fork

R = TypeVar("R")


def run_or_die(seconds: float, work: Callable[[], R]) -> R:
    """Run work in this process, which the kernel ends at the time limit, whatever code it is in.

    A child that keeps its own time also stops when its parent has been killed.

    Args:
        seconds: The time limit. The process then ends with SIGALRM.
        work: Must be called in a forked child's main thread.

    Returns:
        What the work returns.
    """
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    result = work()
    signal.setitimer(signal.ITIMER_REAL, 0)
    return result


def run_with_time_limit(seconds: float | None, work: Callable[[], R]) -> R:
    """Run work in a child process that is ended at a time limit.

    Args:
        seconds: The limit. With None, or without fork, the work runs here and has no limit.
        work: It must not use the model, and its result must be picklable.

    Returns:
        What the work returns.

    Raises:
        TimeoutError: The time ran out.
        RuntimeError: The work failed in the child, or the child was killed.
    """
    if seconds is None or not can_fork(uses_model=False):
        return work()

    def reply(connection: Connection) -> None:
        try:
            connection.send(run_or_die(seconds, work))
        except Exception as error:  # not every error can be pickled
            connection.send(RuntimeError(str(error) or type(error).__name__))

    with closing(ChildProcess(reply)) as child:
        try:
            result: R | RuntimeError = child.connection.recv()
        except (EOFError, OSError):
            child.process.join()
            if child.process.exitcode == -signal.SIGALRM:
                raise TimeoutError(f"it did not end within {seconds:g} s") from None
            raise RuntimeError("its process died, most likely for lack of memory") from None
    if isinstance(result, RuntimeError):
        raise result
    return result
