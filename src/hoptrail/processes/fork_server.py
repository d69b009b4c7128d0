"""Worker processes that share the loaded model, and that can be replaced at any time.

A fork copies one thread, and every lock as it stands, so a running server must not fork. It forks
a nursery before it starts. The nursery keeps a single thread, and forks a worker for each socket
that it is sent. Both leave when their socket closes, so they never outlive the server for long.
"""

from __future__ import annotations

import gc
import json
import os
import signal
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from threadpoolctl import threadpool_limits

# A job's name and arguments, to an HTTP status and a JSON text.
Work = Callable[[str, dict[str, Any]], tuple[int, bytes]]

REPLY_HEAD = struct.Struct("!HQ")  # the status, and the length of the text that follows


def can_fork() -> bool:
    """Forking is not safe off Linux, or once CUDA is in use."""
    torch = sys.modules.get("torch")
    return sys.platform == "linux" and not (torch is not None and torch.cuda.is_initialized())


def serve_jobs(channel: socket.socket, work: Work, seconds: float | None = None) -> None:
    """Reply to each line's job until the channel closes.

    Args:
        seconds: When a job takes longer, the kernel ends this process, whatever code it is in.
    """
    with suppress(ConnectionError), channel, channel.makefile("rb") as lines:
        for line in lines:
            if not line.endswith(b"\n"):
                return
            if seconds:
                signal.setitimer(signal.ITIMER_REAL, seconds)
            status, text = work(*json.loads(line))
            if seconds:
                signal.setitimer(signal.ITIMER_REAL, 0)
            channel.sendall(REPLY_HEAD.pack(status, len(text)) + text)


class ForkServer:
    """The process from which workers are forked. Make it before any thread or event loop."""

    def __init__(self, work: Work, seconds: float) -> None:
        self._orders, theirs = socket.socketpair()
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        self._process = os.fork()
        if not self._process:
            self._orders.close()
            _then_exit(lambda: _nurse(theirs, work, seconds))
        theirs.close()

    def staff(self, channel: socket.socket) -> None:
        """Hand the channel over to a new worker. Raises `OSError` if the nursery has died."""
        with channel:
            socket.send_fds(self._orders, [b"w"], [channel.fileno()])

    def close(self) -> None:
        """End the nursery. Each worker ends when its own channel closes."""
        self._orders.close()
        with suppress(ChildProcessError):
            os.waitpid(self._process, 0)


def _nurse(orders: socket.socket, work: Work, seconds: float) -> None:
    # Ctrl+C and service managers signal the whole group, and running jobs are to finish.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # under MCP, these two carry the protocol
    os.dup2(2, 1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    threadpool_limits(1)
    gc.freeze()  # or every full collection walks, and so copies, all that the server holds
    gc.set_threshold(50_000, 5, 5)
    while descriptors := socket.recv_fds(orders, 1, 1)[1]:
        # Where no process can be made, the channel closes, and the server asks again later.
        with suppress(OSError), socket.socket(fileno=descriptors[0]) as channel:
            if not os.fork():
                orders.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _then_exit(lambda: serve_jobs(channel, work, seconds))


def _then_exit(life: Callable[[], None]) -> NoReturn:
    """A forked process must never return into its parent's code, nor run its exit handlers."""
    try:
        life()
    finally:
        os._exit(0)
