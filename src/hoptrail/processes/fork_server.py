"""Start workers that share the loaded model, at any time in a server's life.

A fork copies one thread, and every lock as it stands, so a running server must not fork. Before it
starts, it forks a fork server, which keeps a single thread and forks a worker for each socket that
it is sent. The standard library's own fork server is a new interpreter, which would have no model.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle

from hoptrail.processes.forking import ChildProcess, prepare_worker


class ForkServer(ChildProcess):
    """The process from which workers are forked. Make it before any thread or event loop.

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
        context = multiprocessing.get_context("fork")
        while True:  # until `recv_handle` fails, as the server is gone
            with socket.socket(fileno=recv_handle(requests)) as channel, suppress(OSError):
                context.Process(target=run_worker, args=(channel,)).start()
