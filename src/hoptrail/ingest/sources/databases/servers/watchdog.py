"""Break a connection whose server has gone silent, for drivers that would wait for ever."""

from __future__ import annotations

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Watchdog:
    """Shuts a socket down when one request on it takes too long.

    Attributes:
        expired: It has done so.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds, self._done = seconds, threading.Event()
        self._asked: float | None = None
        self.expired = False

    @contextmanager
    def watching(self, descriptor: int) -> Iterator[None]:
        """Watch a driver's socket, given by its file descriptor, until the block ends."""
        with socket.socket(fileno=socket.dup(descriptor)) as duplicate:
            thread = threading.Thread(target=self._watch, args=(duplicate,), daemon=True)
            thread.start()
            try:
                yield
            finally:
                self._done.set()
                thread.join()

    @contextmanager
    def request(self) -> Iterator[None]:
        """Time the block, in which the server's reply is awaited."""
        outer, self._asked = self._asked, time.monotonic()
        try:
            yield
        finally:
            self._asked = outer

    def _watch(self, connection: socket.socket) -> None:
        while not self._done.wait(0.25):
            if (asked := self._asked) is not None and time.monotonic() - asked > self._seconds:
                self.expired = True
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
                return
