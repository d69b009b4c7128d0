"""Start child processes, always through `multiprocessing` and always by forking.

A fork shares the loaded graph and model without copying them, runs closures without pickling them,
and does not import the user's `__main__` again. Where `can_fork` is false, the caller does the work
in its own process.
"""

from __future__ import annotations

import atexit
import gc
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe, current_process, get_context
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle

from threadpoolctl import threadpool_limits

from hoptrail.garbage import collect_seldom

_MOST_WORKERS = 16


def usable_cores(sharers: int = 1) -> int:
    """Return how many workers to run.

    Args:
        sharers: How many processes of a training run share this machine's cores.

    Returns:
        What HOPTRAIL_WORKERS says, or else this process's part of the cores, from 1 to 16.
    """
    chosen = os.environ.get("HOPTRAIL_WORKERS", "")
    if chosen.isdecimal():
        return max(int(chosen), 1)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(min(cores // sharers, _MOST_WORKERS), 1)


def can_fork(uses_model: bool = True) -> bool:
    """Return whether this process may fork: only on Linux, and not in a daemonic process.

    Args:
        uses_model: The child may run torch, which it cannot once its parent has used CUDA.

    Returns:
        False where the work must be done in this process.
    """
    torch = sys.modules.get("torch")
    on_cuda = uses_model and torch is not None and torch.cuda.is_initialized()
    return sys.platform == "linux" and not (on_cuda or current_process().daemon)


def prepare_worker() -> None:
    """Set up a child that runs the model beside others, on one core and on shared memory."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the parent too, which decides
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    threadpool_limits(1)
    gc.freeze()  # or every full collection walks, and so copies, all that the parent holds
    collect_seldom()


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
        self.connection, theirs = Pipe()
        self.process = get_context("fork").Process(target=self._run, args=(target, theirs))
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


class ForkServer(ChildProcess):
    """The process from which workers are forked. Make it before any thread or event loop.

    A fork copies one thread, and every lock as it stands, so a running server must not fork. This
    process keeps a single thread, and forks a worker for each socket that it is sent. The standard
    library's own fork server is a new interpreter, which would not have the loaded model.

    Args:
        serve: A worker's whole life, given its socket. It must return when that socket closes, so
            that no worker outlives the server. Closing the fork server leaves its workers running.
    """

    def __init__(self, serve: Callable[[socket.socket], None]) -> None:
        self._serve = serve
        super().__init__(self._fork_workers)

    def start_worker(self, channel: socket.socket) -> None:
        """Hand a socket over to a new worker.

        Args:
            channel: Closed here. Its peer sees it close if no worker can be forked.

        Raises:
            ConnectionError: The fork server has died.
        """
        with channel:
            send_handle(self.connection, channel.fileno(), self.process.pid)

    def _fork_workers(self, requests: Connection) -> None:
        def run_worker(channel: socket.socket) -> None:
            requests.close()
            self._serve(channel)

        prepare_worker()
        # Service managers signal the whole group, and running jobs are to finish.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # under MCP, these two carry the protocol
        os.dup2(2, 1)
        while True:  # until `recv_handle` fails, as the server is gone
            with socket.socket(fileno=recv_handle(requests)) as channel, suppress(OSError):
                get_context("fork").Process(target=run_worker, args=(channel,)).start()
