"""Start child processes, always through `multiprocessing` and always by forking.

A fork shares the loaded graph and model without copying them, runs closures without pickling them,
and does not import the user's `__main__` again. Where `can_fork` is false, the caller does the work
in its own process.
"""

from __future__ import annotations

import atexit
import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from threadpoolctl import threadpool_limits


def can_fork(uses_model: bool = True) -> bool:
    """Return whether this process may fork: only on Linux, and not in a daemonic process.

    Args:
        uses_model: The child may run torch, which it cannot once its parent has used CUDA.

    Returns:
        False where the work must be done in this process.
    """
    torch = sys.modules.get("torch")
    on_cuda = uses_model and torch is not None and torch.cuda.is_initialized()
    return sys.platform == "linux" and not (on_cuda or multiprocessing.current_process().daemon)


def prepare_worker() -> None:
    """Set up a child that runs the model beside others, on one core and on shared memory."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the parent too, which decides
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    threadpool_limits(1)
    gc.freeze()  # or every full collection walks, and so copies, all that the parent holds
    gc.set_threshold(50_000, 5, 5)


class ChildProcess:
    """A forked process with a two-way connection to it. Use it with `contextlib.closing`.

    Args:
        target: Runs in the child, on its end of the connection. That end fails once the parent is
            gone, which ends the child quietly.

    Attributes:
        connection: The parent's end.
        process: For its id and exit code.

    Raises:
        OSError: The system can make no more processes.
    """

    def __init__(self, target: Callable[[Connection], None]) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(
            target=self._run, args=(target, theirs)
        )
        with theirs:
            self.process.start()
        atexit.register(self.close)  # or `multiprocessing` would wait for the child at exit

    def close(self) -> None:
        """Kill the child if it still runs, and wait for its end."""
        atexit.unregister(self.close)
        self.process.kill()
        self.process.join()
        self.connection.close()

    def _run(self, target: Callable[[Connection], None], connection: Connection) -> None:
        self.connection.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        with suppress(EOFError, OSError):
            target(connection)
